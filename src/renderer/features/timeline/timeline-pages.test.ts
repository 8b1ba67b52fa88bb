import { expect, test } from 'vitest'
import { PAGE_ENTRIES } from '../../../shared/timeline.ts'
import { createTimelinePages } from './timeline-pages.ts'

/** Pages over the numbers from `history.newest` down to 1. */
async function threePages() {
  const history = { newest: 500, undone: 0, fetched: 0 }
  const pages = createTimelinePages(async ({ from, until, limit = PAGE_ENTRIES }) => {
    const [top, bottom] = [from?.turn ?? history.newest, until?.turn ?? 0]
    const length = Math.min(limit, top - bottom)
    history.fetched += length
    const entries = Array.from({ length }, (_, index) => ({ n: top - index, undone: top - index === history.undone }))
    return { entries, next: top - length > bottom ? { turn: top - length } : null }
  })
  await pages.refresh()
  await pages.loadMore()
  await pages.loadMore()
  const entries = () => pages.store.getState().entries
  await pages.show(entries().slice(0, 10))
  history.fetched = 0
  return { history, pages, entries }
}

const countdown = (from, to) => Array.from({ length: from - to + 1 }, (_, index) => from - index)

test('a change fetches only the first page, and another when it comes into view', async () => {
  const { history, pages, entries } = await threePages()
  Object.assign(history, { newest: 501, undone: 381 })
  await pages.refresh()
  expect(entries().map(({ n }) => n)).toEqual(countdown(501, 381))
  expect(history.fetched).toBe(PAGE_ENTRIES + 1)

  await pages.show(entries().slice(-5))
  expect(entries().at(-1)).toEqual({ n: 381, undone: true })
  expect(history.fetched).toBe(2 * PAGE_ENTRIES + 1)
})

test('a first page that has outgrown its room is split, with no gap', async () => {
  const { history, pages, entries } = await threePages()
  history.newest = 700
  await pages.refresh()
  expect(entries().map(({ n }) => n)).toEqual(countdown(700, 381))
})

test('a refresh that finds nothing new redraws nothing', async () => {
  const { pages, entries } = await threePages()
  const before = entries()
  await pages.refresh()
  expect(entries()).toBe(before)
})
