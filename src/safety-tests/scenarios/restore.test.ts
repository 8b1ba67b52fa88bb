import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { Sandbox } from '../../cli/testing/sandbox.ts'
import { Engine } from '../../testing/engine.ts'
import { injectFault } from '../../testing/faults.ts'
import { commitAll, describeTree } from '../../testing/files.ts'

/** The newest checkpoint needs content that only the baseline's pack holds. */
async function withSharedContent() {
  const engine = await Engine.added({ 'old.txt': 'in the first pack' })
  const packs = join(engine.store, 'objects/pack')
  const firstPack = fs.readdirSync(packs).map((name) => join(packs, name))
  engine.write({ 'new.txt': 'in the second' })
  const { id } = await engine.checkpoint()
  await engine.close()
  engine.write({ 'old.txt': 'edited', 'new.txt': 'edited', 'later.txt': 'later' })
  return { engine, id, firstPack, before: engine.tree() }
}

test('a missing blob stops the restore, and is not taken for a file that did not exist', async () => {
  const { engine, id, firstPack, before } = await withSharedContent()
  for (const file of firstPack) fs.rmSync(file)
  await expect(engine.restore(id)).rejects.toMatchObject({ kind: 'damaged' })
  expect(engine.tree()).toEqual(before)
})

test('a store that cannot be read stops the restore', async () => {
  const { engine, id, before } = await withSharedContent()
  const end = injectFault('openSync', 'EACCES', (path) => String(path).endsWith('.pack'))
  await expect(engine.restore(id)).rejects.toThrow(/EACCES|damaged/)
  end()
  expect(engine.tree()).toEqual(before)
})

test('an agent is still connected after the baseline is restored', async () => {
  const sandbox = await Sandbox.added()
  await sandbox.json('connect', 'claude', '--yes')
  const [connected, files] = [await sandbox.json('agents'), describeTree(sandbox.project)]
  sandbox.write({ 'a.txt': 'edited' })
  expect(await sandbox.json('restore', 'latest', '--yes')).toMatchObject({ restored: ['a.txt'], deleted: [] })
  expect(describeTree(sandbox.project)).toEqual(files)
  expect(sandbox.read('.claude/settings.local.json')).toContain('hook claude')
  expect(await sandbox.json('agents')).toEqual(connected)
})

test('restoring one package of a monorepo leaves the others, and what the rules above it ignore', async () => {
  const engine = new Engine({
    '.gitignore': 'dist/\n',
    'other/x.ts': 'one',
    'pkg/a.ts': 'one',
    'pkg/package.json': '{}',
  })
  commitAll(engine.dir)
  engine.dir = engine.path('pkg')
  await engine.add()
  engine.write({ 'a.ts': 'two', 'dist/a.js': 'two', '../other/x.ts': 'two' })
  await engine.restore('latest')
  expect(['a.ts', 'dist/a.js', '../other/x.ts'].map(engine.read)).toEqual(['one', 'two', 'two'])
})
