import { expect, test } from 'vitest'
import type { Metadata } from '../../../shared/snapshots.ts'
import { buildTimeline, snapshotEntry } from './timeline-rows.ts'

const at = (id: string, day: number) =>
  ({
    id,
    kind: id.startsWith('c') ? 'checkpoint' : 'autosave',
    timestamp: new Date(2030, 0, day, 12).toISOString(),
  }) as Metadata
const snapshots = [at('a3', 9), at('c2', 9), at('a2', 9), at('a1', 8), at('c1', 8)]
const layout = { todayMs: new Date(2030, 0, 9).getTime(), filtered: false, folds: {}, selectedId: 'now' }
const outline = (list: Metadata[], changes = {}) =>
  buildTimeline(
    list.map((each) => ('timestamp' in each ? snapshotEntry(each) : each)),
    { ...layout, ...changes },
  ).map(({ rows }) => rows.map((row) => (row.kind === 'fold' ? `(${row.entries.length})` : row.id)).join(' '))

test('autosaves fold between checkpoints, day by day, under Now', () => {
  expect(outline(snapshots)).toEqual(['now (1) c2 (1)', '(1) c1'])
})

test('Now has a day of its own when nothing was saved today', () => {
  expect(outline(snapshots.slice(3))).toEqual(['now', '(1) c1'])
})

test('an open fold stays open when an autosave joins it', () => {
  expect(outline([at('a4', 9), ...snapshots], { folds: { 'fold-c2': true } })[0]).toBe('now (2) a4 a3 c2 (1)')
})

test('the fold that holds the selection opens', () => {
  expect(outline(snapshots, { selectedId: 'a1' })[1]).toBe('(1) a1 c1')
})

test('a filtered list shows every match and no Now row', () => {
  expect(outline(snapshots, { filtered: true })).toEqual(['a3 c2 a2', 'a1 c1'])
})

const turn = (id: string, files_changed: number, state = 'completed') => ({
  kind: 'turn',
  turn: { id, files_changed, state, commits: [], started_at: at('', 9).timestamp },
})

test('prompts that changed nothing fold together, unless they are alone, running or failed', () => {
  const turns = [
    turn('f', 0, 'running'),
    turn('e', 0),
    turn('d', 0),
    turn('c', 0, 'failed'),
    turn('b', 0),
    turn('a', 2),
  ]
  expect(outline(turns)).toEqual(['now turn:f (2) turn:c turn:b turn:a'])
})

test('a checkpoint goes under its turn, and stands alone until that is loaded', () => {
  const inside = { ...snapshotEntry(at('c1', 9)), turn_id: 'a' }
  expect(outline([inside, turn('b', 0), turn('a', 0)])).toEqual(['now turn:b turn:a c1'])
  expect(outline([inside, turn('b', 0)])).toEqual(['now c1 turn:b'])
})
