import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, onTestFinished, test } from 'vitest'
import { DATA_LIMIT } from '../../core/activity/rollback/scratch-data.ts'
import { readFile, sinkInto } from '../../core/content/scan/read-file.ts'
import { fileAt } from '../../core/content/store/folder.ts'
import { PackWriter } from '../../core/content/store/pack-writer.ts'
import { readPieces } from '../../core/content/store/pieces.ts'
import { findInGit } from '../../core/history/loss/in-git.ts'
import { ScriptedAgent } from '../../testing/agent.ts'
import { Engine } from '../../testing/engine.ts'
import { commitAll, git } from '../../testing/files.ts'
import { largeFile } from '../upgrades/large-file-scene.ts'

const LOG = Array.from(
  { length: 100_000 },
  (_, index) => `${index} GET /${createHash('sha512').update(String(index)).digest('base64')}\n`,
)

function savedFile({ project: { store } }, path) {
  const [snapshot] = store.snapshots()
  return { snapshot, path, oid: fileAt(store.objects, snapshot.tree, path).oid }
}

/** How much the store grows when a change is saved. The change must also come back. */
async function growthAfter(engine, change) {
  const before = engine.project.store.sizeBytes()
  change()
  const [{ id }, tree] = [await engine.checkpoint(), engine.tree()]
  const growth = engine.project.store.sizeBytes() - before
  for (const path of Object.keys(tree)) engine.remove(path)
  await engine.restore(id)
  expect(engine.tree()).toEqual(tree)
  return growth
}

test('stock git gets the bytes out by the documented line, and finds no fault', async () => {
  const engine = new Engine({ 'logs/app.log': LOG.join(''), '.gitmodules': largeFile(''), 'belay~pieces~a/1': 'mine' })
  fs.chmodSync(engine.path('logs/app.log'), 0o755)
  await engine.add()
  const [[{ id, git_tag }], before] = [await engine.list(), engine.tree()]
  const manual = fs.readFileSync(join(import.meta.dirname, '../../../docs/storage-format.md'), 'utf8')
  const line = /^git .*ls-tree --object-only.*$/m.exec(manual)[0].replace('REF', git_tag)
  execFileSync('sh', ['-c', line.replaceAll('STORE', engine.store)], { cwd: engine.base })
  expect(fs.readFileSync(join(engine.base, 'app.log'), 'utf8') === LOG.join('')).toBe(true)
  expect(() => git(engine.store, 'show', `${git_tag}:logs/app.log`)).toThrow()
  expect(engine.fsck()).toBe('')

  git(engine.store, 'gc', '--prune=now')
  for (const path of ['logs', '.gitmodules', 'belay~pieces~a']) engine.remove(path)
  await engine.restore(id)
  expect(engine.tree()).toEqual(before)
})

test('a line that is appended, or inserted in the middle, adds about a piece', async () => {
  const engine = await Engine.added({ 'app.log': LOG.join('') })
  expect(engine.project.store.sizeBytes()).toBeGreaterThan(6_000_000)
  expect(await growthAfter(engine, () => fs.appendFileSync(engine.path('app.log'), 'more\n'))).toBeLessThan(300_000)
  const inserted = `${LOG.toSpliced(40_000, 0, 'inserted\n').join('')}more\n`
  expect(await growthAfter(engine, () => engine.write({ 'app.log': inserted }))).toBeLessThan(300_000)
})

test("a changed row adds the piece with its page, and the one with the database's header", async () => {
  const engine = new Engine()
  const run = (sql) => {
    using database = new DatabaseSync(engine.path('dev.db'))
    database.exec(sql)
  }
  run(
    'CREATE TABLE rows AS WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 9000) SELECT randomblob(1000) AS data FROM n',
  )
  await engine.add()
  const update = () => run('UPDATE rows SET data = randomblob(1000) WHERE rowid = 5000')
  expect(await growthAfter(engine, update)).toBeLessThan(2 * 128 * 1024 + 20_000)
})

test('a revert brings back a large file, and its safety checkpoint can be pinned and undone', async () => {
  const engine = await Engine.added({ 'large.bin': largeFile('one') })
  const first = engine.tree()
  engine.write({ 'large.bin': largeFile('two') })
  const [{ id }, second] = [await engine.checkpoint(), engine.tree()]
  const { undo } = await engine.call('restore.apply', { request: { action: 'revert', id } })
  expect(engine.tree()).toEqual(first)
  await engine.call('checkpoints.pin', { id: undo, pinned: true })
  expect(engine.fsck()).toBe('')
  await engine.undo()
  expect(engine.tree()).toEqual(second)
})

test("the project's repository gets one blob, and git's own copy is recognised", async () => {
  const engine = new Engine({ 'kept.bin': largeFile('one'), 'changed.bin': largeFile('two') })
  commitAll(engine.dir)
  await engine.add()
  await engine.set('git.create_tag', true)
  engine.write({ 'kept.bin': largeFile('one'), 'changed.bin': largeFile('new') })
  const { git_tag } = await engine.checkpoint()
  expect(git(engine.dir, 'diff', '--name-only', 'HEAD', git_tag)).toBe('changed.bin')
  expect(git(engine.dir, 'rev-parse', `${git_tag}:changed.bin`)).toBe(git(engine.dir, 'hash-object', 'changed.bin'))
  expect(git(engine.dir, 'fsck', '--strict', '--no-dangling')).toBe('')

  const files = ['kept.bin', 'changed.bin'].map((path) => savedFile(engine, path))
  const found = await findInGit(engine.project, engine.project.rootAt(engine.dir), files[0].snapshot, files)
  expect([...found]).toEqual([['kept.bin', 'checked_out']])

  // A new time makes git's index no proof that the file is unchanged.
  fs.utimesSync(engine.path('kept.bin'), 1, 1)
  await engine.call('chunks.approve', { task: 'T1', description: 'New data' })
  const { chunks } = await engine.call('chunks.list', { task: 'T1' })
  const { fileSystem } = await engine.call('chunks.record', { id: chunks[0].checkpoint_id })
  expect(fileSystem.gitStatus).toBe('M changed.bin')
})

test('a patch names a large file once, and shows none of its pieces', async () => {
  const engine = await Engine.added({ 'a.txt': 'one\n' })
  const [baseline] = await engine.list()
  engine.write({ 'a.txt': 'two\n', 'top.bin': largeFile(''), 'logs/deep/app.log': LOG.join('') })
  const patch = await engine.call('changes.patch', { from: baseline.id, to: (await engine.checkpoint()).id })
  expect(patch.match(/^(Binary.*|\+.*)$/gm)).toEqual([
    '+++ b/a.txt',
    '+two',
    'Binary files /dev/null and b/logs/deep/app.log differ',
    'Binary files /dev/null and b/top.bin differ',
  ])
})

/** A project whose log is in a bulk pack, as if it had been saved in the background. */
async function withBulkPack() {
  const engine = await Engine.added({ 'a.txt': 'one' })
  engine.write({ 'logs/app.log': LOG.join('') })
  const { objects } = engine.project.store
  const writer = new PackWriter(objects)
  await readFile(engine.path('logs/app.log'), sinkInto(writer))
  const name = await writer.seal()
  writer.dispose()
  return { engine, objects, name, checkpoint: await engine.checkpoint() }
}

test('a damaged piece is reported as its file, is never restored, and is mended by the next save', async () => {
  const { engine, objects, name, checkpoint } = await withBulkPack()
  const piece = readPieces(objects, savedFile(engine, 'logs/app.log').oid)[3]
  const offset = objects.packs.find(({ isBulk }) => isBulk).index.find(Buffer.from(piece.oid, 'hex'))
  const descriptor = fs.openSync(join(objects.packFolder, `${name}.pack`), 'r+')
  fs.writeSync(descriptor, 'damage', offset + 1000)
  fs.closeSync(descriptor)
  const { damaged } = await engine.call('store.verify')
  expect(damaged).toMatchObject([{ id: checkpoint.id, paths: ['logs/app.log'] }])
  await expect(engine.restore(checkpoint.id, { to: join(engine.base, 'out') })).rejects.toMatchObject({
    kind: 'damaged',
  })

  await engine.checkpoint()
  expect(await engine.call('store.verify')).toMatchObject({ ok: true, damaged: [] })
  expect([objects.packs.filter(({ isBulk }) => isBulk).length, engine.fsck()]).toEqual([1, ''])
})

test('a bulk pack comes back from the rescue copy, though it holds no commit', async () => {
  const { engine, objects, name } = await withBulkPack()
  await new ScriptedAgent(engine).start('Bash', { command: `rm -rf ${engine.env.BELAY_HOME}` })
  const files = ['pack', 'idx', 'keep'].map((ending) => join(objects.packFolder, `${name}.${ending}`))
  for (const file of files) fs.rmSync(file)
  expect(await engine.call('store.verify')).toMatchObject({ ok: true })
  expect(files.filter((file) => fs.existsSync(file))).toEqual(files)
})

test("smart rollback's copy leaves out large ignored data, says so, and cannot change the real files", async () => {
  const { bytes } = DATA_LIMIT
  onTestFinished(() => void (DATA_LIMIT.bytes = bytes))
  DATA_LIMIT.bytes = 10_000_000
  const data = { 'dev.bin': largeFile('db'), 'data/1.bin': largeFile('1'), 'data/2.bin': largeFile('2') }
  const engine = await Engine.added({ '.gitignore': 'data/\ndev.bin\n', a: 'ok', ...data })
  engine.write({ a: 'no' })
  const before = engine.tree()
  const verify = '[ ! -e data/1.bin ] && [ $(wc -c <dev.bin) = 9000000 ] && echo more >>dev.bin && grep -q ok a'
  const { recommendation, warnings } = await engine.call('rollback.recommend', { verify })
  expect(recommendation).toMatchObject({ paths: ['a'], verified: true })
  expect(warnings).toEqual([expect.stringContaining('ran without `data`')])
  expect(engine.tree()).toEqual(before)
})
