import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { beforeEach, describe, expect, test, vi } from 'vitest'
import { stateLabel } from '../../../shared/projects.ts'
import { Engine } from '../../../testing/engine.ts'
import { MB, writeInto, writeLargeFile } from '../../../testing/large-files.ts'
import { catchUp } from './catch-up.ts'

// A full disk is the injected fault that keeps files waiting, even through a restore.
const disk = vi.hoisted(() => ({ isFull: false }))
vi.mock('../../content/store/room.ts', async (original) => ({
  ...(await original()),
  roomForLargeData: () => (disk.isFull ? 0 : Infinity),
}))
beforeEach(() => void (disk.isFull = false))

const catchUpOn = (engine) => catchUp(engine.project, engine.project.mainRoot)
const bytesOf = (engine, path) => readFileSync(engine.path(path))
const NOT_CHANGED = { path: 'data/big.bin', reason: 'Its latest content is not saved yet, so it is not changed' }

/** `data/big.bin` has changed since `whole`, and `stale` holds only its older copy. */
async function withOlderCopy() {
  const engine = await Engine.added({ 'a.txt': 'a\n', 'b.txt': 'b\n' })
  const [empty] = await engine.list()
  await writeLargeFile(engine.path('data/big.bin'), 2 * MB)
  const whole = await engine.checkpoint()
  const older = bytesOf(engine, 'data/big.bin')
  const writtenMs = Date.now()
  disk.isFull = true
  await writeInto(engine.path('data/big.bin'), MB)
  engine.nowMs = writtenMs + 10 * 60_000
  const stale = await engine.checkpoint()
  return { engine, empty, whole, stale, older, latest: bytesOf(engine, 'data/big.bin') }
}

/** Thirty clips of which no snapshot has a copy. */
async function withWaitingClips() {
  const engine = await Engine.added({ 'a.txt': 'a\n' })
  const [empty] = await engine.list()
  disk.isFull = true
  for (let index = 0; index < 30; index++) engine.write({ [`clips/${index}.mov`]: Buffer.alloc(2 * MB, index) })
  return { engine, empty, waiting: await engine.checkpoint() }
}

test('files that wait for room are a problem, with one notification, until there is room', async () => {
  const { engine } = await withWaitingClips()
  engine.write({ 'dump.sql': randomBytes(3 * MB) })
  await catchUpOn(engine)
  const summary = await engine.call('project.summary')
  expect(stateLabel(summary)).toBe('Partly protected')
  expect(summary).toMatchObject({
    waiting: { files: 31, bytes: 63 * MB },
    problems: [{ message: 'There is no room to save 30 files in `clips/` (60 MB) and `dump.sql` (3.0 MB).' }],
  })
  expect(engine.notices).toMatchObject([{ title: 'Large data in shop is not being saved' }])
  expect((await engine.call('coverage.get')).left_out).toMatchObject([
    { path: 'dump.sql' },
    { path: 'clips/', files: 30 },
  ])

  disk.isFull = false
  await catchUpOn(engine)
  const after = await engine.call('project.summary')
  expect([after.state, after.waiting]).toEqual(['protected', undefined])
})

test('a file that is too large to compare is listed with its size', async () => {
  const engine = await Engine.added({ 'a.txt': 'a\n' })
  await writeLargeFile(engine.path('big.bin'), 9 * MB)
  const { changes } = await engine.call('checkpoints.show', { id: (await engine.checkpoint()).id })
  expect(changes).toMatchObject([{ path: 'big.bin', status: 'added', large_bytes: 9 * MB }])
})

describe('a file whose latest bytes are not saved', () => {
  test('is neither overwritten, deleted nor said to match', async () => {
    const { engine, empty, whole, stale, latest } = await withOlderCopy()
    for (const { id } of [stale, whole])
      expect(await engine.restore(id)).toMatchObject({ restored: [], kept: [NOT_CHANGED] })
    expect(await engine.restore(empty.id)).toMatchObject({ deleted: [], kept: [{ path: 'data/big.bin' }] })
    const revert = await engine.call('restore.apply', { request: { action: 'revert', id: whole.id } })
    expect(revert).toMatchObject({ deleted: [], kept: [NOT_CHANGED] })
    expect(bytesOf(engine, 'data/big.bin').equals(latest)).toBe(true)
  })

  test('does not trouble the revert of another file', async () => {
    const { engine } = await withOlderCopy()
    engine.write({ 'a.txt': 'edited\n' })
    const { id } = await engine.checkpoint()
    const result = await engine.call('restore.apply', { request: { action: 'revert', id } })
    expect(result).toMatchObject({ restored: ['a.txt'], kept: [] })
  })

  test('is shown as an older copy, and a plan says how old', async () => {
    const { engine, empty, stale } = await withOlderCopy()
    const { older_copies } = await engine.call('checkpoints.show', { id: stale.id })
    expect(older_copies).toMatchObject([{ path: 'data/big.bin' }])
    const { after } = await engine.call('changes.file', { from: empty.id, to: stale.id, path: 'data/big.bin' })
    expect(after).toMatchObject({ size_bytes: 2 * MB, older_copy_at: older_copies[0].written_at })
    expect((await engine.plan(stale.id, { to: engine.path('../copy') })).warnings).toContain(
      'This brings back only an older copy of `data/big.bin`, written 10 min before that checkpoint. Later changes were not saved.',
    )
  })

  test('is a loss when it is deleted, which never counts as wholly back', async () => {
    const { engine, older } = await withOlderCopy()
    engine.remove('data/big.bin')
    await engine.settle()
    const words = 'an older copy of `data/big.bin`, written 10 min before the loss'
    expect(engine.notices.at(-1)).toMatchObject({ kind: 'deletion', body: expect.stringContaining(words) })
    const [{ id }] = await engine.call('losses.list')
    const request = { action: 'recover', id }
    expect((await engine.call('restore.plan', { request })).warnings.join()).toContain(words)

    disk.isFull = false
    await engine.call('restore.apply', { request })
    expect(bytesOf(engine, 'data/big.bin').equals(older)).toBe(true)
    expect(await engine.call('losses.show', { id })).toMatchObject({
      unrecoverable: 1,
      outlook: `Belay has only ${words}. Later changes are gone. What Belay had saved is back.`,
    })
  })
})

describe('files that wait with no copy', () => {
  test('are kept by a restore, and listed by folder', async () => {
    const { engine, empty } = await withWaitingClips()
    expect(await engine.restore(empty.id)).toMatchObject({
      deleted: [],
      kept: [{ path: 'clips/', reason: expect.stringContaining('30 files') }],
    })
  })

  test('are not deleted by restoring the snapshot that waited for them', async () => {
    const { engine, waiting } = await withWaitingClips()
    for (let index = 0; index < 30; index++) engine.write({ [`clips/${index}.mov`]: 'edited' })
    expect(await engine.plan(waiting.id)).toMatchObject({ delete: [], rewrite: [], preserved: [{ path: 'clips/' }] })
  })

  test('are named as lost for good, even while others arrive', async () => {
    const { engine } = await withWaitingClips()
    engine.remove('clips')
    engine.write({ 'new/other.mov': Buffer.alloc(2 * MB) })
    await engine.settle()
    expect(await engine.call('losses.list')).toMatchObject([
      { outlook: '30 paths in `clips/` were still waiting to be saved, so Belay cannot bring them back.' },
    ])
  })
})
