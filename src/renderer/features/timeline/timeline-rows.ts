import type { FoundVersion } from '../../../shared/authorship.ts'
import type { Metadata } from '../../../shared/snapshots.ts'
import type { TimelineEntry } from '../../../shared/timeline.ts'
import { outsideRowId, turnRowId } from '../../stores/timeline-store.ts'
import { startOfDayMs } from '../../ui/time-format.ts'

export type TimelineRow = { readonly id: string } & (
  | { readonly kind: 'now' }
  /** `inTurn` marks a checkpoint that is drawn as part of the turn above it. */
  | { readonly kind: 'entry'; readonly entry: TimelineEntry; readonly inTurn: boolean }
  | { readonly kind: 'fold'; readonly of: Folded; readonly entries: readonly TimelineEntry[]; readonly open: boolean }
  | { readonly kind: 'version'; readonly version: FoundVersion }
)

type Folded = 'autosaves' | 'prompts'

export interface TimelineDay {
  /** Local midnight. */
  readonly id: number
  readonly rows: readonly TimelineRow[]
}

interface Layout {
  readonly todayMs: number
  /** A filtered list has no Now row, and hides nothing in folds. */
  readonly filtered: boolean
  readonly folds: Readonly<Record<string, boolean>>
  readonly selectedId: string
}

/** The checkpoints of each turn that is on the list, by the turn's row. */
type Nested = ReadonlyMap<string, readonly TimelineEntry[]>

export const snapshotEntry = (snapshot: Metadata): TimelineEntry => ({ kind: 'snapshot', snapshot, turn_id: null })

export function idOf(entry: TimelineEntry): string {
  if (entry.kind === 'outside') return outsideRowId(entry.group.first, entry.group.last)
  return entry.kind === 'turn' ? turnRowId(entry.turn.id) : entry.snapshot.id
}

export function timeOf(entry: TimelineEntry): string {
  if (entry.kind === 'outside') return entry.group.ended_at
  return entry.kind === 'turn' ? entry.turn.started_at : entry.snapshot.timestamp
}

export const rowOf = (entry: TimelineEntry, inTurn = false): TimelineRow => ({
  id: idOf(entry),
  kind: 'entry',
  entry,
  inTurn,
})

const withNested = (entry: TimelineEntry, nested: Nested): TimelineRow[] => [
  rowOf(entry),
  ...(nested.get(idOf(entry)) ?? []).map((each) => rowOf(each, true)),
]

function foldOf(entry: TimelineEntry, nested: Nested): Folded | null {
  if (entry.kind === 'snapshot') return entry.snapshot.kind === 'autosave' ? 'autosaves' : null
  if (entry.kind === 'outside' || nested.has(idOf(entry))) return null
  const { state, files_changed, commits } = entry.turn
  return state === 'completed' && files_changed + commits.length === 0 ? 'prompts' : null
}

function fold(day: readonly TimelineEntry[], dayMs: number, nested: Nested, layout: Layout): TimelineRow[] {
  const rows: TimelineRow[] = []
  let run: TimelineEntry[] = []
  let of: Folded | null = null
  // A run takes its key from the row below it, so the key survives as newer entries join.
  const endRun = (below: string | number): void => {
    const id = `fold-${below}`
    const open = layout.folds[id] ?? run.some((entry) => idOf(entry) === layout.selectedId)
    // One prompt takes little more room than its fold would.
    const folds = of === 'autosaves' || run.length > 1
    if (of && folds) rows.push({ id, kind: 'fold', of, entries: run, open })
    if (open || !folds) rows.push(...run.map((entry) => rowOf(entry)))
    run = []
  }
  for (const entry of day) {
    const next = foldOf(entry, nested)
    if (next !== of) endRun(idOf(entry))
    of = next
    if (of) run.push(entry)
    else rows.push(...withNested(entry, nested))
  }
  endRun(dayMs)
  return rows
}

/** Groups entries, newest first, by day. */
export function buildTimeline(entries: readonly TimelineEntry[], layout: Layout): readonly TimelineDay[] {
  const ids = new Set(entries.map(idOf))
  const parentOf = (entry: TimelineEntry): string => {
    const id = entry.kind === 'snapshot' && entry.turn_id !== null ? turnRowId(entry.turn_id) : ''
    return ids.has(id) ? id : ''
  }
  const nested = Map.groupBy(entries, parentOf)
  const byDay = Map.groupBy(nested.get('') ?? [], (entry) => startOfDayMs(timeOf(entry)))
  const days = layout.filtered ? byDay : new Map<number, TimelineEntry[]>([[layout.todayMs, []], ...byDay])
  return [...days].map(([id, day]) => {
    if (layout.filtered) return { id, rows: day.flatMap((entry) => withNested(entry, nested)) }
    const now: TimelineRow[] = id === layout.todayMs ? [{ id: 'now', kind: 'now' }] : []
    return { id, rows: [...now, ...fold(day, id, nested, layout)] }
  })
}
