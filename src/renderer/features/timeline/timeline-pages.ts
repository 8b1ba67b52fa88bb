import { createStore, type StoreApi } from 'zustand/vanilla'
import { toOutcome, type ErrorReport } from '../../../shared/errors.ts'
import { PAGE_ENTRIES, type TimelineCursor, type TimelineEntry, type TimelinePage } from '../../../shared/timeline.ts'

export interface PageRange {
  readonly from?: TimelineCursor
  readonly until?: TimelineCursor
  readonly limit?: number
}

interface PagesState {
  /** Undefined until the first page has come. */
  readonly entries: readonly TimelineEntry[] | undefined
  readonly hasMore: boolean
  readonly error: ErrorReport | null
}

export interface TimelinePages {
  readonly store: StoreApi<PagesState>
  /** Fetches the first page again, and those in view. The others wait until they come into view. */
  readonly refresh: () => Promise<void>
  /** Says which entries are in view. */
  readonly show: (entries: readonly TimelineEntry[]) => Promise<void>
  readonly loadMore: () => Promise<void>
}

interface Page extends TimelinePage {
  readonly from: TimelineCursor | null
  isStale: boolean
  isInView: boolean
}

const unfetched = (from: TimelineCursor | null): Page => ({
  from,
  entries: [],
  next: null,
  isStale: true,
  isInView: true,
})

/** Holds the pages that have been scrolled to. One request is in flight at a time, so that they always fit together. */
export function createTimelinePages(fetch: (range: PageRange) => Promise<TimelinePage>): TimelinePages {
  const store = createStore<PagesState>(() => ({ entries: undefined, hasMore: false, error: null }))
  const pages = [unfetched(null)]
  // Asking for more again, while the next page is on its way, must not bring the one after it too.
  let lastShown: Page | undefined
  let wantsMoreAfter: Page | undefined
  let queue = Promise.resolve()

  async function fetchPage(index: number, page: Page): Promise<void> {
    const until = pages[index + 1]?.from
    const range = { ...(page.from && { from: page.from }), ...(until && { until }) }
    page.isStale = false
    // A page above another has a fixed end, so it grows. At twice the usual size it is split.
    let answer = await fetch(until ? { ...range, limit: 2 * PAGE_ENTRIES } : range)
    if (until && answer.next) answer = await fetch(range)
    if (until && answer.next) pages.splice(index + 1, 0, unfetched(answer.next))
    const isSame = JSON.stringify(answer.entries) === JSON.stringify(page.entries)
    Object.assign(page, { next: answer.next, entries: isSame ? page.entries : answer.entries })
  }

  async function fetchWhatIsDue(): Promise<void> {
    for (const [index, page] of pages.entries()) {
      if (page.isStale && (index === 0 || page.isInView)) await fetchPage(index, page)
      if (page === wantsMoreAfter && page === pages.at(-1) && page.next) pages.push(unfetched(page.next))
    }
  }

  async function update(): Promise<void> {
    const outcome = await toOutcome(fetchWhatIsDue)
    if (!outcome.ok) return store.setState({ error: outcome.error })
    const [old, entries] = [store.getState().entries, pages.flatMap((page) => page.entries)]
    // Equal entries keep their identity, so that nothing is drawn again.
    const isSame = old?.length === entries.length && old.every((entry, index) => entry === entries[index])
    lastShown = pages.at(-1)
    store.setState({ entries: isSame ? old : entries, hasMore: Boolean(pages.at(-1)?.next), error: null })
  }

  const enqueue = (): Promise<void> => (queue = queue.then(update))
  return {
    store,
    refresh: () => {
      for (const page of pages) page.isStale = true
      return enqueue()
    },
    show: async (entries) => {
      const shown = new Set(entries)
      for (const page of pages)
        page.isInView = page.entries.length === 0 || page.entries.some((each) => shown.has(each))
      if (pages.some(({ isStale, isInView }) => isStale && isInView)) await enqueue()
    },
    loadMore: () => {
      wantsMoreAfter = lastShown
      return enqueue()
    },
  }
}
