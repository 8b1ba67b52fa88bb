import { AGENTS, type Agent } from './agents.ts'
import { TRIGGERS, type Change, type Metadata, type Trigger } from './snapshots.ts'
import type { Turn } from './turns.ts'

export const TIMELINE_FILTERS = [
  'all',
  'checkpoints',
  'outside',
  ...AGENTS,
  ...(Object.keys(TRIGGERS) as Trigger[]),
] as const

export type TimelineFilter = (typeof TIMELINE_FILTERS)[number]

export const PAGE_ENTRIES = 40

/** Successive saves of changes that no agent made. `first` and `last` number those saves. */
export interface OutsideGroup {
  readonly first: number
  readonly last: number
  readonly ended_at: string
  readonly files_changed: number
  /** Null unless it is one file. */
  readonly path: string | null
  /** Both are 0 if the group is too large to count. */
  readonly lines_added: number
  readonly lines_removed: number
}

export interface OutsideDetail {
  readonly started_at: string
  readonly ended_at: string
  readonly changes: readonly Change[]
}

export type TimelineEntry =
  /** Its prompt is cut short, and it has no reply. */
  | { readonly kind: 'turn'; readonly turn: Turn }
  /** `turn_id` is the turn whose command it was taken before, or that caused its loss. */
  | { readonly kind: 'snapshot'; readonly snapshot: Metadata; readonly turn_id: string | null }
  | { readonly kind: 'outside'; readonly group: OutsideGroup }

/** A place on the timeline: the newest turn, snapshot and save of outside changes that lie below it. */
export interface TimelineCursor {
  readonly turn: number
  readonly snapshot: number
  readonly outside: number
}

export interface TimelinePage {
  /** Newest first. */
  readonly entries: readonly TimelineEntry[]
  /** Where the rest begins. Null if there is no more. */
  readonly next: TimelineCursor | null
}

export interface TimelineOverview {
  /** The agents that have turns here. */
  readonly agents: readonly Agent[]
  readonly triggers: Readonly<Partial<Record<Trigger, number>>>
  /** The checkpoint before the newest loss that caused a notification and is still open. */
  readonly open_loss_id: string | null
}
