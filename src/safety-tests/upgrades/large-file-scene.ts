import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { extract } from 'tar'

/** A file over the size at which it is stored in pieces. It is mostly zeros, so it takes no room. */
export function largeFile(start) {
  const content = Buffer.alloc(9_000_000)
  content.write(start)
  return content
}

/**
 * Gives an engine the data folder that Belay 0.1.0 made of a project with `a.txt` and `large.bin`. The baseline holds
 * `largeFile('one')`, and a checkpoint holds `largeFile('two')`, as the project does.
 */
export async function unpackFormatOne(engine) {
  const home = engine.env.BELAY_HOME
  mkdirSync(home)
  await extract({ file: join(import.meta.dirname, 'fixtures/format-1-large-file.tar.gz'), cwd: home, strict: true })
  for (const name of ['project.json', 'store.git/description']) {
    const file = join(home, 'projects', readdirSync(join(home, 'projects'))[0], name)
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll('/tmp/belay-fixture', engine.base))
  }
  engine.write({ 'a.txt': 'one\n', 'large.bin': largeFile('two') })
  const [second, baseline] = await engine.list()
  engine.nowMs = Date.parse(second.timestamp) + 1000
  return { baseline, second }
}
