import { randomBytes } from 'node:crypto'
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, test, vi } from 'vitest'
import { ScriptedAgent } from '../../../testing/agent.ts'
import { Engine } from '../../../testing/engine.ts'
import { git } from '../../../testing/files.ts'
import { hashObject } from '../../content/store/objects.ts'

const DAY = 24 * 60

const isStored = (engine, content) =>
  git(engine.store, 'cat-file', '--batch-all-objects', '--batch-check').includes(
    hashObject('blob', Buffer.from(content)),
  )
const prompts = async (engine) => (await engine.call('turns.list')).map(({ prompt }) => prompt)
const problems = async (engine) => (await engine.call('project.summary')).problems.map(({ message }) => message)

/** One prompt, with a step that writes each of these versions of `a.txt`. */
async function ask(engine, prompt, ...versions) {
  const agent = new ScriptedAgent(engine)
  await agent.send('UserPromptSubmit', { prompt })
  for (const version of versions) {
    const end = await agent.start('Write', { file_path: engine.path('a.txt') })
    engine.write({ 'a.txt': version })
    await end()
  }
  await agent.send('Stop')
  return (await engine.call('turns.list'))[0]
}

/** Lets days pass after newer work, so that no other rule keeps an earlier snapshot. */
async function moveOn(engine, days) {
  for (const { id } of await engine.call('tasks.list')) await engine.call('tasks.clear', { ids: [id] })
  engine.write({ 'a.txt': `after ${engine.nowMs}` })
  await engine.checkpoint()
  engine.advanceMinutes(days * DAY)
  await engine.call('store.compact')
}

async function withTurn() {
  const engine = await Engine.added({ 'a.txt': 'first', '.gitignore': '*.log\n' })
  engine.write({ 'a.txt': 'by hand' })
  await engine.settle()
  return { engine, turn: await ask(engine, 'Rewrite it', 'draft', 'final') }
}

test('a turn outlives its autosaves, state.db, the caches and git gc, until its own days are up', async () => {
  const { engine, turn } = await withTurn()
  engine.write({ 'server.log': 'noise' })
  await engine.settle()
  engine.remove('server.log')
  await moveOn(engine, 8)
  const { layout } = engine.project
  await engine.close()
  for (const file of [layout.state, layout.cache]) rmSync(file)
  git(layout.store, 'gc', '--quiet', '--prune=now')

  expect(await engine.list({ all: true })).toHaveLength(3)
  expect(['draft', 'final', 'noise'].map((text) => isStored(engine, text))).toEqual([true, true, false])
  expect(await engine.call('turns.show', { id: turn.id })).toMatchObject({ ...turn, missing: [] })
  expect(await engine.call('store.verify')).toMatchObject({ ok: true })
  expect(engine.fsck()).toBe('')
  await engine.restore(turn.before_id, { to: join(engine.base, 'copy') })
  expect(readFileSync(join(engine.base, 'copy', 'a.txt'), 'utf8')).toBe('by hand')

  expect(await engine.call('settings.preview', { key: 'retention.turn_days', value: 5 })).toMatchObject({
    deleted_turns: 1,
    deleted_autosaves: 1,
  })
  await moveOn(engine, 23)
  expect(await prompts(engine)).toEqual([])
  expect(['by hand', 'draft', 'final'].filter((text) => isStored(engine, text))).toEqual([])
})

/** An edit that finds a version which no save has seen. */
async function editAfter(engine, originalFile) {
  const filePath = engine.path('a.txt')
  const end = await new ScriptedAgent(engine).start('Edit', { file_path: filePath })
  engine.write({ 'a.txt': `${originalFile} and more` })
  await end({ filePath, originalFile })
}

test('a version that is in no snapshot is held at once', async () => {
  const { engine } = await withTurn()
  await editAfter(engine, 'unseen')
  await engine.tidy()
  git(engine.store, 'gc', '--quiet', '--prune=now')
  expect(isStored(engine, 'unseen')).toBe(true)
})

test('so is one that a save reuses while compaction is dropping it', async () => {
  const { engine } = await withTurn()
  const { store, writes, git: runner } = engine.project
  await writes.run((lock) => store.write(lock, ({ objects }) => objects.add('blob', Buffer.from('unseen'))))
  const run = runner.run.bind(runner)
  vi.spyOn(runner, 'run').mockImplementation(async (folder, args, options) => {
    if (args[0] === 'pack-objects' && engine.read('a.txt') === 'final') await editAfter(engine, 'unseen')
    return run(folder, args, options)
  })
  await engine.call('store.compact')
  expect([engine.read('a.txt'), isStored(engine, 'unseen')]).toEqual(['unseen and more', true])
})

test('the oldest turns go first when they do not fit the budget, and their cards with them', async () => {
  const engine = await Engine.added({ 'a.txt': '' }, { 'retention.budget_mb': 1 })
  const versions = [1, 2, 3, 4].map(() => randomBytes(400_000))
  for (const [index, version] of versions.entries()) {
    await ask(engine, `Prompt ${index}`, version, `done ${index}`)
    engine.advanceMinutes(120)
  }
  await engine.call('store.compact')
  expect(await prompts(engine)).toEqual(['Prompt 3', 'Prompt 2'])
  expect((await engine.call('tasks.list')).map(({ title }) => title)).toEqual(['Prompt 2', 'Prompt 3'])
  expect(versions.map((version) => isStored(engine, version))).toEqual([false, false, true, true])
  expect((await engine.call('turns.list')).filter(({ before_id }) => before_id === null)).toEqual([])
})

test('deleting a snapshot removes what only it held, and the turn says what it lacks', async () => {
  const engine = await Engine.added({ 'a.txt': 'first' })
  const { id } = await ask(engine, 'Add the key', 'the key', 'no key')
  await engine.call('store.compact')
  await engine.call('checkpoints.delete', { id: (await engine.list({ all: true }))[1].id })
  await engine.tidy()
  expect(['the key', 'no key'].map((text) => isStored(engine, text))).toEqual([false, true])
  expect(await engine.call('turns.show', { id })).toMatchObject({ missing: ['a.txt'] })
  expect(await engine.call('store.verify')).toMatchObject({ ok: true })
  expect(engine.fsck()).toBe('')
})

test('after the newest snapshot is deleted, the next is not taken for it, and its changes keep their author', async () => {
  const { engine, turn } = await withTurn()
  const next = await ask(engine, 'Just look')
  await engine.call('checkpoints.delete', { id: next.before_id })
  await engine.close()
  await engine.settle()
  expect(await engine.call('turns.list')).toMatchObject([{ before_id: null, files_changed: 0 }, turn])
  const kinds = engine.project.turns.prepare('SELECT kind FROM changes ORDER BY n').all()
  expect(kinds.map(({ kind }) => kind)).toEqual(['outside', 'agent', 'agent'])
})

test.each([
  ['is no database', /is damaged/, (file) => writeFileSync(file, 'x'.repeat(5000))],
  ['has a damaged page', /is damaged/, (file) => writeFileSync(file, readFileSync(file).fill(7, 4096, 8192))],
  [
    'is newer',
    /newer Belay/,
    (file) => {
      using database = new DatabaseSync(file)
      database.exec('PRAGMA user_version = 99')
    },
  ],
])('a turns.db that %s is reported, and stops clean-up but no save or restore', async (_, cause, spoil) => {
  const { engine, turn } = await withTurn()
  const file = join(engine.store, 'turns.db')
  await engine.close()
  const backup = readFileSync(file)
  spoil(file)
  expect(await engine.call('store.verify')).toMatchObject({
    ok: false,
    turn_damage: { message: expect.stringMatching(cause) },
  })
  await engine.close()
  await moveOn(engine, 8)
  expect(await problems(engine)).toEqual([expect.stringMatching(cause)])
  expect(isStored(engine, 'draft')).toBe(true)
  await engine.restore(turn.before_id)
  expect(engine.read('a.txt')).toBe('by hand')

  await engine.close()
  writeFileSync(file, backup)
  expect(await engine.call('store.verify', { forget_damaged: true })).toMatchObject({ ok: true })
  expect([await problems(engine), await prompts(engine)]).toEqual([[], ['Rewrite it']])
})

test('the store check names a turn whose content is lost', async () => {
  const { engine, turn } = await withTurn()
  await moveOn(engine, 8)
  git(engine.store, 'update-ref', '-d', 'refs/turns/content')
  git(engine.store, 'gc', '--quiet', '--prune=now')
  expect(await engine.call('store.verify')).toMatchObject({
    ok: false,
    damaged: [],
    turn_damage: { turns: [{ id: turn.id, paths: ['a.txt'] }] },
  })
  await engine.call('store.verify', { forget_damaged: true })
  expect(await engine.call('store.verify')).toMatchObject({ ok: true })
})

test('turns come back from the rescue copy', async () => {
  const { engine, turn } = await withTurn()
  await new ScriptedAgent(engine, 'claude', 'second').run(`rm -rf ${engine.env.BELAY_HOME}`)
  expect(existsSync(join(engine.store, 'turns.db'))).toBe(true)
  expect(await engine.call('turns.show', { id: turn.id })).toMatchObject({ ...turn, missing: [] })
  expect(await engine.call('store.verify')).toMatchObject({ ok: true })
})
