import { expect, test } from 'vitest'
import type { Metadata } from '../../../shared/snapshots.ts'
import { buildTimeline } from './timeline-rows.ts'

const at = (id: string, day: number) =>
  ({
    id,
    kind: id.startsWith('c') ? 'checkpoint' : 'autosave',
    timestamp: new Date(2030, 0, day, 12).toISOString(),
  }) as Metadata
const snapshots = [at('a3', 9), at('c2', 9), at('a2', 9), at('a1', 8), at('c1', 8)]
const layout = { todayMs: new Date(2030, 0, 9).getTime(), filtered: false, folds: {}, selectedId: 'now' }
const outline = (list: Metadata[], changes = {}) =>
  buildTimeline(list, { ...layout, ...changes }).map(({ rows }) =>
    rows.map((row) => (row.kind === 'fold' ? `(${row.count})` : row.id)).join(' '),
  )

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
