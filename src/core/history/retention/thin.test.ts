import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { ScriptedAgent } from '../../../testing/agent.ts'
import { Engine } from '../../../testing/engine.ts'
import { manyFiles } from '../../../testing/files.ts'
import { answersTo } from '../../content/project/find-snapshot.ts'
import { walkLeftOut } from '../../content/store/folder.ts'
import { chooseForRoom } from './budget.ts'

const MB = 1024 * 1024
const large = () => Buffer.concat([Buffer.of(0), randomBytes(8.5 * MB)])

function thinnedIn({ project: { store } }, { id }) {
  const { tree } = store.snapshots().find((snapshot) => answersTo(snapshot, id))
  return [...walkLeftOut(store.objects, tree)].flatMap(([path, { reason }]) => (reason === 'thinned' ? path : []))
}

/** Saves each set of files as an autosave, beside a small file that holds its number. */
async function autosaves(engine, versions) {
  const saves = []
  for (const [index, files] of versions.entries()) {
    engine.write({ ...files, 'a.txt': `edit ${index}` })
    saves.push(await engine.settle())
    // A large file that changes again at once is put off.
    engine.advanceMinutes(6)
  }
  return saves
}

test('the budget takes the oldest version of a large file, and keeps its autosave and small files', async () => {
  const engine = await Engine.added({ 'a.txt': 'a' })
  const versions = [large(), large(), large()]
  const saves = await autosaves(
    engine,
    versions.map((body) => ({ 'data.bin': body })),
  )
  expect(await engine.call('settings.preview', { key: 'retention.budget_mb', value: 10 })).toMatchObject({
    deleted_versions: 1,
    deleted_autosaves: 0,
  })
  await engine.set('retention.budget_mb', 10)
  await engine.tidy()

  expect(saves.map((save) => thinnedIn(engine, save))).toEqual([['data.bin'], [], []])
  expect(engine.project.store.sizeBytes()).toBeLessThan(18 * MB)
  expect(await engine.call('activity.list')).toContainEqual(
    expect.objectContaining({ message: 'Removed 1 old version of large data to fit the disk budget' }),
  )
  expect((await engine.plan(saves[0].id)).warnings).toEqual([
    'Removed since, to make room: its copy of `data.bin`, which a restore leaves alone.',
  ])
  await engine.restore(saves[0].id)
  expect(engine.read('a.txt')).toBe('edit 0')
  expect(readFileSync(engine.path('data.bin')).equals(versions[2])).toBe(true)
  await engine.restore(saves[1].id)
  expect(readFileSync(engine.path('data.bin')).equals(versions[1])).toBe(true)
  expect(engine.fsck()).toBe('')
})

test('the newest copy, even of a deleted file, is neither thinned nor counted, and a pinned one stays', async () => {
  const engine = await Engine.added({ 'a.txt': 'a' })
  const saves = await autosaves(engine, [{ 'data.bin': large() }, { 'data.bin': large() }, { 'data.bin': large() }])
  await engine.call('checkpoints.pin', { id: saves[0].id, pinned: true })
  engine.remove('data.bin')
  await engine.settle()
  await engine.set('retention.budget_mb', 10)
  await engine.tidy()
  expect(saves.map((save) => thinnedIn(engine, save))).toEqual([[], ['data.bin'], []])
  expect((await engine.call('project.summary')).problems).toEqual([])
})

test('a database goes with its WAL, and the undo of a restore keeps what it needs', async () => {
  const engine = await Engine.added({ 'a.txt': 'a' })
  const state = (wal) => ({ 'app.db': large(), 'app.db-wal': wal })
  const saves = await autosaves(engine, [state('one'), state('two'), state('three')])
  const before = engine.tree()
  await engine.restore(saves[1].id)
  await engine.set('retention.budget_mb', 1)
  await engine.tidy()
  expect(saves.map((save) => thinnedIn(engine, save))).toEqual([['app.db', 'app.db-wal'], [], []])
  await engine.undo()
  expect(engine.tree()).toEqual(before)
})

test('in a big ignored folder, only the files that were replaced go', async () => {
  const engine = await Engine.added({ '.gitignore': 'uploads/\n', ...manyFiles(1001, 'uploads') })
  const photo = () => ({ 'uploads/new/photo.jpg': Buffer.concat([Buffer.of(0), randomBytes(1.5 * MB)]) })
  const saves = await autosaves(engine, [photo(), photo()])
  await engine.set('retention.budget_mb', 1)
  await engine.tidy()
  expect(saves.map((save) => thinnedIn(engine, save))).toEqual([['uploads/new/photo.jpg'], []])
  expect(engine.project.store.sizeBytes()).toBeLessThan(2 * MB)
})

test("lack of room takes neither a running command's checkpoint nor what an open loss needs", async () => {
  const engine = await Engine.added({ 'data.bin': large(), ...manyFiles(25, 'notes') })
  const agent = new ScriptedAgent(engine)
  const replace = async () => {
    engine.write({ 'data.bin': large() })
    await engine.checkpoint()
  }
  const chosen = async () => (await chooseForRoom(engine.project, Infinity)).map(({ path }) => path)
  await agent.start('Bash', { command: 'rm -r notes' })
  await replace()
  expect(await chosen()).toEqual([])

  engine.remove('notes')
  await engine.settle()
  engine.advanceMinutes(2 * 24 * 60)
  await replace()
  expect(await chosen()).toEqual([])
  await engine.call('losses.dismiss', { id: 'latest' })
  expect(await chosen()).toContain('data.bin')
})
