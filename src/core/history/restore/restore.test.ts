import { randomBytes } from 'node:crypto'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, test } from 'vitest'
import { Engine, LOW_LIMITS } from '../../../testing/engine.ts'
import { injectFault, intercept } from '../../../testing/faults.ts'
import { commitAll, describeTree, git, manyFiles, writeFiles } from '../../../testing/files.ts'

test('the plan lists each change and alters nothing, and undo brings back what the restore deleted', async () => {
  const engine = await Engine.added({ 'a.txt': 'one', 'gone.txt': 'gone', 'same.txt': 'same' })
  engine.write({ 'a.txt': 'by hand', 'results/out.csv': '1,2' })
  engine.remove('gone.txt')
  const edited = engine.tree()
  const untouchedInode = fs.statSync(engine.path('same.txt')).ino

  expect(await engine.plan('latest')).toMatchObject({
    rewrite: ['a.txt'],
    bring_back: ['gone.txt'],
    delete: ['results/out.csv'],
    kept: [],
  })
  expect(engine.tree()).toEqual(edited)
  expect(await engine.triggers({ all: true })).toEqual(['baseline'])

  const result = await engine.restore('latest')
  expect(result).toEqual({
    restored: ['a.txt', 'gone.txt'],
    deleted: ['results/out.csv'],
    kept: [],
    undo: (await engine.list())[0].id,
  })
  expect(fs.existsSync(engine.path('results'))).toBe(false)
  expect(fs.statSync(engine.path('same.txt')).ino).toBe(untouchedInode)
  await engine.undo()
  expect(engine.tree()).toEqual(edited)
})

test('chosen paths are restored alone, and their undo keeps work done elsewhere since', async () => {
  const engine = await Engine.added({ 'src/a.ts': 'a1', 'src/b.ts': 'b1', 'c.ts': 'c1' })
  engine.write({ 'src/a.ts': 'a2', 'src/b.ts': 'b2', 'c.ts': 'c2' })
  expect((await engine.restore('latest', { paths: ['src/a.ts'] })).restored).toEqual(['src/a.ts'])
  engine.write({ 'c.ts': 'c3', 'src/new.ts': 'new' })
  await engine.undo()
  expect(['src/a.ts', 'src/b.ts', 'c.ts', 'src/new.ts'].map(engine.read)).toEqual(['a2', 'b2', 'c3', 'new'])
})

test.each([
  ['typo.txt', 'not_found'],
  ['../outside', 'invalid_input'],
  ['/etc/passwd', 'invalid_input'],
])('the path %s is refused', async (path, kind) => {
  const engine = await Engine.added({ 'a.txt': 'one' })
  await expect(engine.restore('latest', { paths: [path] })).rejects.toMatchObject({ kind })
  expect(await engine.triggers()).toEqual(['baseline'])
})

test('a plan that has changed since it was confirmed is not carried out', async () => {
  const engine = await Engine.added({ 'a.txt': 'one' })
  engine.write({ 'a.txt': 'two' })
  const { token } = await engine.plan('latest')
  engine.write({ 'unseen.txt': 'new work' })
  await expect(
    engine.call('restore.apply', { request: { action: 'restore', id: 'latest' }, token }),
  ).rejects.toMatchObject({ kind: 'plan_changed' })
  expect([engine.read('a.txt'), engine.read('unseen.txt')]).toEqual(['two', 'new work'])
})

test('a folder that was never saved is untouched, even when the older .gitignore comes back', async () => {
  const engine = await Engine.added({ '.gitignore': '*.log\n' }, LOW_LIMITS)
  engine.write({ '.gitignore': 'data/\n', ...manyFiles(2000, 'data') })
  expect(await engine.restore('latest')).toMatchObject({ restored: ['.gitignore'], deleted: [], kept: [] })
  expect(fs.readdirSync(engine.path('data'))).toHaveLength(2000)
})

test('what the target would not have held is not deleted', async () => {
  const engine = new Engine({ 'a.txt': 'one', 'node_modules/x/index.js': 'x' })
  await engine.add()
  await engine.set('files.exclude', ['*.log'])
  const { id } = await engine.checkpoint()
  await engine.set('files.exclude', [])
  await engine.call('coverage.include', { path: 'node_modules' })
  engine.write({ 'run.log': 'kept' })
  expect((await engine.plan(id)).preserved.map(({ path }) => path).toSorted()).toEqual(['node_modules', 'run.log'])
  expect((await engine.restore(id)).deleted).toEqual([])
})

test('an unsaved file in the way is kept and reported, and its missing neighbours come back', async () => {
  const engine = await Engine.added({ 'data/a.csv': 'a1', 'data/b.csv': 'b1', 'data/c.csv': 'c1' })
  const [baseline] = await engine.list()
  await engine.set('files.exclude', ['data/'])
  engine.write({ 'data/a.csv': 'never saved' })
  engine.remove('data/b.csv')
  expect(await engine.restore(baseline.id)).toMatchObject({ restored: ['data/b.csv'], kept: [{ path: 'data/a.csv' }] })
  expect(engine.read('data/a.csv')).toBe('never saved')
})

test('a file that changes after the safety checkpoint is kept', async () => {
  const engine = await Engine.added({ 'a.txt': 'one', 'b.txt': 'one' })
  engine.write({ 'a.txt': 'two', 'b.txt': 'two' })
  const end = intercept(
    'renameSync',
    (_, to) => String(to).endsWith('restore-main.json') && engine.write({ 'a.txt': 'tre' }),
  )
  const result = await engine.restore('latest')
  end()
  expect(result).toMatchObject({ restored: ['b.txt'], kept: [{ path: 'a.txt' }] })
  expect(engine.read('a.txt')).toBe('tre')
})

test('a link that replaced a folder is replaced, and nothing outside is written', async () => {
  const engine = await Engine.added({ 'src/a.ts': 'mine' })
  const outside = join(engine.base, 'outside')
  writeFiles(outside, { 'a.ts': 'theirs' })
  engine.remove('src')
  fs.symlinkSync(outside, engine.path('src'))
  await engine.restore('latest', { paths: ['src/a.ts'] })
  expect(fs.lstatSync(engine.path('src')).isDirectory()).toBe(true)
  expect([engine.read('src/a.ts'), engine.read('../outside/a.ts')]).toEqual(['mine', 'theirs'])
})

test('a restore changes files, and leaves the commit, branch, index and stash', async () => {
  const engine = new Engine({ 'a.txt': 'one' })
  commitAll(engine.dir)
  await engine.add()
  engine.write({ 'a.txt': 'stashed' })
  git(engine.dir, 'stash')
  engine.write({ 'a.txt': 'two' })
  commitAll(engine.dir)
  const gitData = describeTree(engine.path('.git'), [])
  expect((await engine.plan('latest')).warnings).toEqual([expect.stringContaining('HEAD has moved')])
  await engine.restore('latest')
  expect(engine.read('a.txt')).toBe('one')
  expect(describeTree(engine.path('.git'), [])).toEqual(gitData)
})

test("agents' and Belay's settings are not rewound unless named, and come back if missing", async () => {
  const engine = await Engine.added({ '.mcp.json': '{}', '.gemini/settings.json': 'old' })
  engine.write({
    '.claude/settings.local.json': 'hooks',
    '.gemini/settings.json': 'new',
    'config/auto_checkpoint.yaml': 'enabled: true',
  })
  engine.remove('.mcp.json')
  expect(await engine.restore('latest')).toMatchObject({ restored: ['.mcp.json'], deleted: [], kept: [] })
  expect((await engine.restore('latest', { paths: ['.gemini/settings.json'] })).restored).toEqual([
    '.gemini/settings.json',
  ])
})

test('a store that lacks content stops the restore before it changes anything', async () => {
  const engine = await Engine.added({ 'a.txt': 'one', 'z.bin': randomBytes(50_000) })
  const [pack] = engine.project.store.objects.packs
  engine.write({ 'a.txt': 'two', 'z.bin': 'small' })
  const file = join(engine.store, 'objects/pack', `${pack.name}.pack`)
  const bytes = fs.readFileSync(file)
  bytes[25_000] ^= 1
  fs.writeFileSync(file, bytes)
  const before = engine.tree()
  await expect(engine.restore('latest')).rejects.toMatchObject({ kind: 'damaged' })
  expect(engine.tree()).toEqual(before)
})

test.each(['finish', 'undo'])(
  'a restore cut short by a full disk is found at the next start, and %s works',
  async (action) => {
    const engine = await Engine.added({ 'a.txt': 'a1', 'b.txt': 'b1', 'c.txt': 'c1' })
    const target = engine.tree()
    engine.write({ 'a.txt': 'a2', 'b.txt': 'b2', 'c.txt': 'c2' })
    const edited = engine.tree()
    const end = injectFault('renameSync', 'ENOSPC', (_, to) => String(to).endsWith('/b.txt'))
    await expect(engine.restore('latest')).rejects.toThrow('stopped part of the way')
    end()
    await engine.close()
    expect(await engine.call('root.status')).toMatchObject({ interrupted_restore: true })

    await engine.call('restore.apply', { request: { action } })
    expect(engine.tree()).toEqual(action === 'finish' ? target : edited)
    expect(await engine.call('root.status')).toMatchObject({ interrupted_restore: false })
    if (action === 'finish') await engine.undo()
    expect(engine.tree()).toEqual(edited)
  },
)

test('a read-only folder and a large file come back after the whole project is deleted', async () => {
  const engine = new Engine({
    'locked/a.txt': 'a',
    'video.bin': randomBytes(9_000_000),
    'zeros.bin': Buffer.alloc(20_000_000),
  })
  fs.copyFileSync(engine.path('zeros.bin'), engine.path('zeros-again.bin'))
  fs.chmodSync(engine.path('locked'), 0o555)
  await engine.add()
  const before = engine.tree()
  fs.chmodSync(engine.path('locked'), 0o755)
  engine.remove('')
  expect(await engine.call('project.summary')).toMatchObject({ state: 'missing' })
  await engine.restore('latest')
  expect(engine.tree()).toEqual(before)
  expect(engine.fsck()).toBe('')
})

test('another folder must be empty', async () => {
  const engine = await Engine.added({ 'a.txt': 'one' })
  await expect(engine.restore('latest', { to: engine.base })).rejects.toThrow('is not empty')
  expect(await engine.restore('latest', { to: join(engine.base, 'new/copy') })).toMatchObject({
    restored: ['a.txt'],
    undo: null,
  })
})

test('a database comes back with the rows that were still in its WAL', async () => {
  const engine = new Engine()
  const database = new DatabaseSync(engine.path('app.db'))
  database.exec('PRAGMA journal_mode = WAL; CREATE TABLE orders (id); INSERT INTO orders VALUES (1), (2)')
  await engine.add()
  database.exec('DROP TABLE orders')
  expect((await engine.plan('latest')).warnings).toEqual([expect.stringContaining('`app.db` open')])
  database.close()
  await engine.restore('latest', { paths: ['app.db'] })
  using restored = new DatabaseSync(engine.path('app.db'))
  expect(restored.prepare('SELECT count(*) AS rows FROM orders').get().rows).toBe(2)
})

test('each worktree has its own timeline, and a restore of one leaves the others', async () => {
  const engine = new Engine({ 'a.txt': 'one' })
  commitAll(engine.dir)
  const [inside, beside] = [engine.path('.worktrees/x'), join(engine.base, 'beside')]
  for (const path of [inside, beside]) git(engine.dir, 'worktree', 'add', path)
  await engine.add()
  for (const path of [engine.dir, inside, beside]) writeFiles(path, { 'a.txt': 'two' })

  await engine.restore('latest')
  await engine.call('restore.apply', { dir: beside, request: { action: 'restore', id: 'latest' } })
  expect(['a.txt', '.worktrees/x/a.txt', '../beside/a.txt'].map(engine.read)).toEqual(['one', 'two', 'one'])
  expect(await engine.list({ dir: inside })).toMatchObject([{ trigger: 'baseline', root: inside }])

  fs.rmSync(beside, { recursive: true })
  await engine.call('restore.apply', { dir: beside, request: { action: 'restore', id: 'latest' } })
  expect(git(beside, 'status', '--short', '--branch')).toBe('## beside')
  expect(engine.fsck()).toBe('')
})

test('an old WAL is not put beside a database that is left out now', async () => {
  const engine = await Engine.added({ 'app.db': 'old', 'app.db-wal': 'old pages' })
  const [baseline] = await engine.list()
  await engine.set('files.exclude', ['app.db'])
  engine.write({ 'app.db': 'never saved' })
  engine.remove('app.db-wal')
  expect(await engine.restore(baseline.id)).toMatchObject({
    restored: [],
    kept: [{ path: 'app.db' }, { path: 'app.db-wal' }],
  })
})

test('the WAL of a database that the target left out stays with it', async () => {
  const engine = await Engine.added({ 'app.db': 'old' })
  await engine.set('files.exclude', ['app.db'])
  const { id } = await engine.checkpoint()
  await engine.set('files.exclude', [])
  engine.write({ 'app.db-wal': 'newest rows' })
  expect((await engine.restore(id)).deleted).toEqual([])
})

test('a name that only looks like a journal takes nothing with it', async () => {
  const engine = await Engine.added({ 'dev-journal': 'one', 'dev/a.txt': 'one' })
  engine.write({ 'dev-journal': 'two', 'dev/a.txt': 'two' })
  expect((await engine.restore('latest', { paths: ['dev-journal'] })).restored).toEqual(['dev-journal'])
})

test('a file whose stored copy has rotted is stored afresh before it is replaced', async () => {
  const engine = await Engine.added({ 'a.bin': 'small' })
  const [baseline] = await engine.list()
  engine.write({ 'a.bin': randomBytes(50_000) })
  await engine.checkpoint()
  const good = engine.tree()
  const { packs, packFolder } = engine.project.store.objects
  const file = join(packFolder, `${packs.find(({ sizeBytes }) => sizeBytes > 50_000).name}.pack`)
  fs.writeFileSync(file, fs.readFileSync(file).fill(0, 25_000, 25_004))
  await engine.restore(baseline.id)
  await engine.close()
  await engine.undo()
  expect(engine.tree()).toEqual(good)
})

test("a restore can be undone when what it brought back is over today's size limit", async () => {
  const engine = await Engine.added({ 'a.txt': 'x'.repeat(5000), 'b.txt': 'y'.repeat(5000) })
  const [baseline] = await engine.list()
  engine.write({ 'a.txt': 'small' })
  engine.remove('b.txt')
  const before = engine.tree()
  await engine.set('files.max_file_mb', 0.001)
  await engine.restore(baseline.id)
  expect((await engine.undo()).kept).toEqual([])
  expect(engine.tree()).toEqual(before)
})

test('with the last safety checkpoint deleted, undo does not take back an older restore', async () => {
  const engine = await Engine.added({ 'a.txt': 'one' })
  engine.write({ 'a.txt': 'two' })
  await engine.restore('latest')
  engine.write({ 'a.txt': 'three' })
  const { undo } = await engine.restore('latest')
  await engine.call('checkpoints.delete', { id: undo })
  await expect(engine.undo()).rejects.toThrow('no restore to undo')
})

test.each(['yml', 'json'])("a restore spares Belay's settings when they end in .%s", async (ending) => {
  const engine = await Engine.added({ 'a.txt': 'one' })
  const path = `config/auto_checkpoint.${ending}`
  engine.write({ [path]: '{ "files": { "max_file_mb": 500 } }' })
  expect(await engine.restore('latest')).toMatchObject({ deleted: [] })
  expect(engine.project.settings.values['files.max_file_mb']).toBe(500)
})
