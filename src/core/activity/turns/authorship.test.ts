import { renameSync, symlinkSync } from 'node:fs'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { ScriptedAgent } from '../../../testing/agent.ts'
import { Engine } from '../../../testing/engine.ts'
import { commitAll, git, lines } from '../../../testing/files.ts'
import { Pacer } from '../../base/pacer.ts'
import { LineTracker } from '../../history/provenance/line-tracker.ts'
import { READ_LIMITS } from '../../history/provenance/search.ts'

/** One turn, which runs commands and writes files. Returns its id. */
async function ask(engine, prompt, ...steps) {
  const agent = new ScriptedAgent(engine, 'claude', prompt)
  engine.advanceMinutes(1)
  await agent.send('UserPromptSubmit', { prompt })
  for (const step of steps) {
    if (typeof step === 'string') await agent.run(step)
    else
      for (const [path, content] of Object.entries(step)) {
        const end = await agent.start('Write', { file_path: engine.path(path) })
        engine.write({ [path]: content })
        await end()
      }
  }
  await agent.send('Stop', { last_assistant_message: `Did ${prompt.length} things.` })
  return (await engine.call('turns.list'))[0].id
}

/** Each line's prompt, or else the kind of its author. */
async function blame(engine, path = 'a.txt') {
  const found = await engine.call('files.blame', { path })
  return found.lines.map(({ author }) => found.turns.find(({ id }) => id === author.turn)?.prompt ?? author.kind)
}

const search = (engine, text, rest) => engine.call('history.search', { text, ...rest })
const changesOf = ({ versions }) => versions.map(({ change, path }) => `${change} ${path}`)
const forgetRows = (engine, where = '1') => engine.project.turns.prepare(`DELETE FROM changes WHERE ${where}`).run()

test('each line and each version has its author, and unsaved edits are outside any agent', async () => {
  const engine = await Engine.added({ 'a.txt': 'old\n' })
  const turn = await ask(engine, 'A', { 'a.txt': 'old\nfirst\n' })
  engine.write({ 'a.txt': 'hand\nold\nfirst\n' })
  await ask(engine, 'B', 'echo second >> a.txt')
  engine.write({ 'a.txt': 'hand\nold\nfirst\nsecond\nunsaved' })

  expect(await blame(engine)).toEqual(['outside', 'earlier', 'A', 'B', 'outside'])
  const { lines: found } = await engine.call('files.blame', { path: 'a.txt' })
  expect(found[2]).toEqual({ line: 3, text: 'first', author: { kind: 'agent', agent: 'claude', turn } })
  const versions = await engine.call('files.history', { path: 'a.txt' })
  expect(versions.map(({ prompt, author }) => prompt ?? author.kind)).toEqual(['B', 'outside', 'A', 'earlier'])
})

test('blame follows a rename: plain, with an edit, in two steps, over another file, and unsaved', async () => {
  const engine = await Engine.added({ 'a.txt': 'one\ntwo\n', 'e.txt': 'other\n' })
  await ask(engine, 'A', { 'a.txt': 'one\ntwo\nthree\n' })
  await ask(engine, 'Move', 'mv a.txt b.txt')
  await ask(engine, 'B', 'mv b.txt c.txt && echo four >> c.txt')
  await ask(engine, 'C', { 'd.txt': 'one\ntwo\nthree\nfour\nfive\n' }, 'rm c.txt')
  await ask(engine, 'Replace', 'mv d.txt e.txt')
  renameSync(engine.path('e.txt'), engine.path('f.txt'))
  expect(await blame(engine, 'f.txt')).toEqual(['earlier', 'earlier', 'A', 'B', 'C'])
})

test('a line keeps its first author through a restore, an undo, a revert and a deletion', async () => {
  const engine = await Engine.added({ 'a.txt': lines(3) })
  await ask(engine, 'A', { 'a.txt': `kept\n${lines(3)}` })
  const written = await engine.checkpoint()
  await ask(engine, 'B', { 'a.txt': `replaced\n${lines(3)}` })
  const replaced = await engine.checkpoint()
  const rest = ['earlier', 'earlier', 'earlier']
  await engine.restore(written.id)
  expect(await blame(engine)).toEqual(['A', ...rest])
  await engine.undo()
  expect(await blame(engine)).toEqual(['B', ...rest])

  await ask(engine, 'C', 'echo end >> a.txt')
  await engine.call('restore.apply', { request: { action: 'revert', from: written.id, id: replaced.id } })
  expect(await blame(engine)).toEqual(['A', ...rest, 'C'])
  const last = await engine.checkpoint()
  await ask(engine, 'D', 'rm a.txt')
  await engine.restore(last.id)
  expect(await blame(engine)).toEqual(['A', ...rest, 'C'])
})

test('a branch switch away and back, or a stash within a turn, changes no author', async () => {
  const engine = new Engine({ 'a.txt': 'old\n' })
  git(engine.dir, 'init', '-q')
  commitAll(engine.dir)
  await engine.add()
  git(engine.dir, 'checkout', '-qb', 'feature')
  await ask(engine, 'A', { 'a.txt': 'old\nnew\n' })
  commitAll(engine.dir)
  await ask(engine, 'Away', 'git checkout -q -')
  await ask(engine, 'Back', 'git checkout -q feature')
  engine.write({ 'a.txt': 'old\nnew\nhand\n' })
  await ask(engine, 'Stash', 'git -c user.name=a -c user.email=a@b stash -q', 'git stash pop -q')
  expect(await blame(engine)).toEqual(['earlier', 'A', 'outside'])
})

test('lines from a gap in the record, or next to a version that cannot be read, are given to no turn', async () => {
  const engine = await Engine.added({ 'a.txt': 'old\n' })
  for (const prompt of ['A', 'B', 'C']) await ask(engine, prompt, `echo ${prompt} >> a.txt`)
  forgetRows(engine, 'turn = 2')
  expect(await blame(engine)).toEqual(['earlier', 'A', 'earlier', 'C'])
  await ask(engine, 'D', { 'a.txt': 'old\nA\nB\nC\nD\n\0' })
  await ask(engine, 'E', { 'a.txt': 'old\nA\nB\nC\nD\n' })
  expect(await blame(engine)).toEqual(['earlier', 'A', 'earlier', 'C', 'earlier'])
  forgetRows(engine)
  expect(new Set(await blame(engine))).toEqual(new Set(['earlier']))
})

test('line endings and encodings change no author, and a file with no lines gets a clear answer', async () => {
  const engine = await Engine.added({
    'a.txt': 'é',
    'latin.txt': Buffer.from('caf\xe9\n', 'latin1'),
    'empty.txt': '',
    'data.bin': 'a\0b',
    'huge.txt': 'x\n'.repeat(1_100_000),
    'src/b.txt': 'b',
  })
  symlinkSync('a.txt', engine.path('link'))
  await ask(engine, 'A', { 'a.txt': 'é\r\nnew\r\n', 'latin.txt': Buffer.from('caf\xe9\ncaf\xe8\n', 'latin1') })
  const of = (path) => engine.call('files.blame', { path })
  expect((await of('a.txt')).lines.map(({ text }) => text)).toEqual(['é', 'new'])
  for (const path of ['a.txt', 'latin.txt']) expect(await blame(engine, path)).toEqual(['earlier', 'A'])
  expect(await blame(engine, 'empty.txt')).toEqual([])
  const refusals = { 'data.bin': /binary/, 'huge.txt': /is over 2/, nope: /no file/, src: /folder/, link: /link/ }
  for (const [path, message] of Object.entries(refusals)) await expect(of(path)).rejects.toThrow(message)
})

test('the tracked lines are always those of the file, and a restore brings back the very same ones', async () => {
  const version = fc.array(fc.constantFrom('a', 'b', 'ab', '', '}', 'x'.repeat(600), 'y'.repeat(600)), {
    maxLength: 12,
  })
  const property = fc.asyncProperty(fc.array(version, { minLength: 1 }), fc.nat(), async (versions, pick) => {
    const tracker = new LineTracker(new Pacer())
    const content = (texts) => Buffer.from(texts.map((text) => `${text}\n`).join(''))
    const seen = []
    for (const [turn, texts] of versions.entries()) {
      await tracker.advance(String(turn), content(texts), { kind: 'agent', turn })
      expect(tracker.lines.map(({ text }) => text)).toEqual(texts)
      seen.push(tracker.lines)
    }
    const at = pick % versions.length
    await tracker.advance(String(at), content(versions[at]), { kind: 'belay', turn: null })
    expect(tracker.lines).toEqual(seen[at])
  })
  await fc.assert(property, { seed: 15, numRuns: 300 })
})

test('in a long file, scattered edits change the authors and the matches of only their own lines', async () => {
  const engine = await Engine.added({ 'a.txt': lines(1000) })
  const edited = lines(1000).replace(/^line (3|400|990)$/gm, 'edited $1\nadded $1')
  await ask(engine, 'A', { 'a.txt': edited })
  await ask(engine, 'B', { 'a.txt': edited.replace('edited 3\n', '').replace('added 990', 'changed') })
  const found = (await engine.call('files.blame', { path: 'a.txt' })).lines.filter(({ author }) => author.turn)
  expect(found.map(({ text }) => text)).toEqual(['added 3', 'edited 400', 'added 400', 'edited 990', 'changed'])
  // The later searches use what the first has remembered.
  expect(changesOf(await search(engine, 'edited 400'))).toEqual(['added a.txt'])
  expect(changesOf(await search(engine, 'added 990'))).toEqual(['removed a.txt', 'added a.txt'])
  expect(changesOf(await search(engine, '399\nedited'))).toEqual(['added a.txt'])
})

test('search finds a deleted function, and the snapshot that it names brings it back', async () => {
  const engine = await Engine.added({ 'a.txt': 'total(cart)\n' })
  const added = await ask(engine, 'Write total(cart)', { 'a.txt': 'total(cart)\nfunction total(cart) {}\n' })
  const removed = await ask(engine, 'Tidy', { 'a.txt': 'total(cart)\n' })
  const found = await search(engine, 'total(cart)')
  expect(found).toMatchObject({
    turns: [{ id: added }],
    versions: [
      { path: 'a.txt', change: 'removed', turn: removed, prompt: 'Tidy', line: 2, excerpt: 'function total(cart) {}' },
      { change: 'added', turn: added, line: 2 },
      { change: 'added', turn: null, author: { kind: 'earlier' }, line: 1 },
    ],
    more: false,
  })
  expect(await search(engine, 'total(cart)', { limit: 1 })).toMatchObject({ versions: [{ turn: removed }], more: true })
  expect((await search(engine, 'did 4 things')).turns).toMatchObject([{ id: removed }])

  forgetRows(engine)
  const { versions } = await search(engine, 'function total')
  expect(versions).toMatchObject(found.versions.slice(0, 2).map(({ snapshot_id }) => ({ snapshot_id, turn: null })))
  await engine.restore(versions[0].snapshot_id, { paths: ['a.txt'] })
  expect(engine.read('a.txt')).toContain('function total')
})

test('text whose snapshots have been thinned out is still found, and no snapshot is said to hold it', async () => {
  const engine = await Engine.added({ 'a.txt': 'old\n' })
  const turn = await ask(engine, 'A', { 'a.txt': 'brief\n' })
  await ask(engine, 'B', { 'a.txt': 'new\n' })
  const { project } = engine
  const between = project.mainRoot.snapshots().slice(1, -1)
  await project.writes.run((lock) => project.store.write(lock, ({ remove }) => between.map(remove)))
  expect((await search(engine, 'brief')).versions).toMatchObject([
    { change: 'removed', snapshot_id: null },
    { change: 'added', snapshot_id: null, turn },
  ])
  expect((await engine.call('files.history', { path: 'a.txt' }))[0].author.kind).toBe('shared')
})

test('search sees a change whose record has expired, in a save that still has others', async () => {
  const engine = await Engine.added({ 'a.txt': '', 'b.txt': '' })
  for (const text of ['one', 'two', 'three']) {
    engine.write({ 'a.txt': text, 'b.txt': `only ${text}` })
    await engine.settle()
  }
  forgetRows(engine, `path = '"b.txt"'`)
  expect(changesOf(await search(engine, 'only two'))).toEqual(['removed b.txt', 'added b.txt'])
})

test('the text is literal, its case counts if it has a capital, and empty or huge text is refused', async () => {
  const engine = await Engine.added({ 'a.txt': "Élan 100% a.*b ');--\r\nnext\r\n", 'b.txt': 'ÉLAN 1000 axb\n' })
  for (const text of ['100%', 'a.*b', "');--", '--\nnext', 'Élan'])
    expect(changesOf(await search(engine, text))).toEqual(['added a.txt'])
  expect(changesOf(await search(engine, 'élan'))).toHaveLength(2)
  await expect(search(engine, ' ')).rejects.toThrow(/nothing to search for/)
  await expect(search(engine, 'x'.repeat(1001))).rejects.toThrow(/at most 1,000/)
})

test('ignored data is read only up to a limit, and private files can be left out', async () => {
  const limits = { ...READ_LIMITS }
  onTestFinished(() => void Object.assign(READ_LIMITS, limits))
  const engine = new Engine({ '.gitignore': 'data\n', '.env': 'key=1', 'a.txt': 'key', 'local.json': 'key=2' })
  git(engine.dir, 'init', '-q')
  await engine.add()
  engine.write({ '.gitignore': 'data\nlocal.json\n', 'data/1.csv': 'key,1', 'data/2.csv': 'key,2' })
  await engine.settle()
  expect(changesOf(await search(engine, 'key'))).toHaveLength(5)
  expect(changesOf(await search(engine, 'key', { skip_private: true }))).toEqual(['added a.txt'])
  READ_LIMITS.ignoredBytes = 1
  expect(await search(engine, 'key')).toMatchObject({ versions: { length: 4 }, unread: 1 })
})
