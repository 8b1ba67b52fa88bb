import { SearchX } from 'lucide-react'
import { useEffect, useMemo, useRef, type ReactNode } from 'react'
import { useStore } from 'zustand'
import type { TimelineEntry, TimelineFilter } from '../../../shared/timeline.ts'
import { call } from '../../service/bridge.ts'
import { onRefresh } from '../../service/use-query.ts'
import { useDir } from '../../stores/project-scope.tsx'
import { clearFilters, revealSnapshot, selectionOf, selectSnapshot, useTimeline } from '../../stores/timeline-store.ts'
import { ErrorBanner } from '../../ui/banner.tsx'
import { Button } from '../../ui/button.tsx'
import { EmptyState, Pending } from '../../ui/states.tsx'
import { startOfDayMs } from '../../ui/time-format.ts'
import { Day, useClock } from '../../ui/time.tsx'
import { section, TimelineList, type Line } from './timeline-list.tsx'
import { createTimelinePages, type TimelinePages } from './timeline-pages.ts'
import { buildTimeline, idOf, timeOf } from './timeline-rows.ts'

export function useTimelinePages(filter: TimelineFilter): TimelinePages {
  const dir = useDir()
  const pages = useMemo(
    () => createTimelinePages((range) => call('timeline.page', { dir, filter, ...range })),
    [dir, filter],
  )
  useEffect(() => {
    void pages.refresh()
    return onRefresh(pages.refresh)
  }, [pages])
  return pages
}

interface PagedListProps {
  readonly pages: TimelinePages
  readonly filtered: boolean
  readonly selectedId: string
  /** When the selected snapshot was saved. */
  readonly selectedAt: string | undefined
}

export function PagedList({ pages, filtered, selectedId, selectedAt }: PagedListProps): ReactNode {
  const { entries, hasMore, error } = useStore(pages.store)
  const folds = useTimeline((state) => state.folds)
  const todayMs = useClock(startOfDayMs)
  const lines = useMemo(
    () =>
      buildTimeline(entries ?? [], { todayMs, filtered, folds, selectedId }).flatMap(({ id, rows }) =>
        section(`day-${id}`, <Day startMs={id} />, rows),
      ),
    [entries, todayMs, filtered, folds, selectedId],
  )
  useFollowSelection(pages, { filtered, selectedId, selectedAt })

  const retry = (): void => void pages.refresh()
  if (!entries) return <Pending query={{ error, retry }} label="Loading the timeline…" />
  if (lines.length === 0 && !hasMore) return <NothingMatches />
  const onDrawn = (drawn: readonly Line[]): void => {
    void pages.show(drawn.flatMap(entryOf))
    if (hasMore && !error && drawn.at(-1) === lines.at(-1)) void pages.loadMore()
  }
  return (
    <>
      {error && <ErrorBanner error={error} actions={<Button onPress={retry}>Try again</Button>} />}
      <TimelineList lines={lines} selectedId={selectedId} onSelect={({ id }) => selectSnapshot(id)} onDrawn={onDrawn} />
    </>
  )
}

function entryOf({ shows }: Line): readonly TimelineEntry[] {
  if (shows.kind === 'fold') return shows.entries.slice(0, 1)
  return shows.kind === 'entry' ? [shows.entry] : []
}

/** Loads pages down to a selection that was made elsewhere, and keeps a group of outside changes selected as it grows. */
function useFollowSelection(
  pages: TimelinePages,
  { filtered, selectedId, selectedAt }: Omit<PagedListProps, 'pages'>,
): void {
  const { entries, hasMore, error } = useStore(pages.store)
  const sought = useRef<string | null>(null)
  useEffect(() => {
    const selection = selectionOf(selectedId)
    const oldest = entries?.at(-1)
    if (!entries || !oldest || error) return
    if (selection.kind === 'outside') {
      const grown = entries.find((entry) => entry.kind === 'outside' && entry.group.first === selection.first)
      if (grown) selectSnapshot(idOf(grown))
    } else if (entries.some((entry) => idOf(entry) === selectedId)) {
      if (sought.current === selectedId) revealSnapshot(selectedId)
      sought.current = null
    } else if (hasMore && !filtered) {
      // Turns' ids sort by time.
      const oldestTurn = entries.findLast((entry) => entry.kind === 'turn')
      const isBelow =
        selection.kind === 'turn'
          ? !oldestTurn || selectedId < idOf(oldestTurn)
          : selectedAt !== undefined && selectedAt <= timeOf(oldest)
      if (!isBelow) return
      sought.current = selectedId
      void pages.loadMore()
    }
  }, [pages, entries, hasMore, error, filtered, selectedId, selectedAt])
}

export function NothingMatches({ children }: { readonly children?: ReactNode }): ReactNode {
  return (
    <EmptyState icon={SearchX} title="Nothing matches" action={<Button onPress={clearFilters}>Show everything</Button>}>
      {children}
    </EmptyState>
  )
}
