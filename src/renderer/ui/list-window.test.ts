import { expect, test } from 'vitest'
import { moveByKey, offsetsOf, rowsInView } from './list-window.ts'

const offsets = offsetsOf(Array.from({ length: 1000 }, () => 100))

test('only the rows in view and those just beside them are drawn', () => {
  expect(rowsInView(offsets, { top: 0, height: 250 })).toEqual([0, 1, 2, 3, 4])
  expect(rowsInView(offsets, { top: 50_000, height: 150 })).toEqual([498, 499, 500, 501, 502, 503])
  expect(rowsInView(offsetsOf([]), { top: 0, height: 250 })).toEqual([])
})

test('a list that is scrolled past its end shows its last rows', () => {
  expect(rowsInView(offsetsOf([20, 60, 20]), { top: 9000, height: 500 })).toEqual([0, 1, 2])
})

test.each([
  ['ArrowDown', 5, 6],
  ['ArrowDown', 999, 999],
  ['ArrowUp', 0, 0],
  ['PageDown', 5, 8],
  ['PageDown', 998, 999],
  ['PageUp', 1, 0],
  ['Home', 5, 0],
  ['End', 5, 999],
  ['a', 5, undefined],
])('%s from row %i leads to row %s', (key, from, to) => {
  expect(moveByKey(key, from, offsets, 300)?.index).toBe(to)
})
