import { counted } from '../../../shared/format.ts'
import { DAY_MS, HOUR_MS } from '../../base/clock.ts'
import { sweepConversations } from '../../content/conversations/copies.ts'
import type { Project } from '../../content/project/project.ts'
import { turnByNumber } from '../../content/turns/turns.ts'
import { scheduleCompaction } from './cleanup-state.ts'
import { hasExpired } from './removed-worktrees.ts'

/** Neither a setting nor the budget takes a turn that may still be running. */
export const LEAST_TURN_AGE_MS = HOUR_MS

/** What retention needs to know of a turn. */
export interface TurnSpan {
  readonly n: number
  readonly root_id: string
  readonly session: string
  readonly started_ms: number
  /** The time of its last event. */
  readonly last_ms: number
  readonly before_sequence: number | null
}

interface TurnVerdict {
  readonly kept: readonly TurnSpan[]
  readonly expired: readonly TurnSpan[]
  /** Changes from before this go too. */
  readonly cutoffMs: number
}

/** Sorts the turns by `retention.turn_days`, and by the time before which the budget has no room. */
export function judgeTurns(
  project: Project,
  settings = project.settings.values,
  budgetCutoffMs = -Infinity,
): TurnVerdict {
  const { turns, store } = project
  const ageMs = Math.max(LEAST_TURN_AGE_MS, settings['retention.turn_days'] * DAY_MS)
  const limitMs = Math.max(budgetCutoffMs, project.clock.now() - ageMs)
  const query = `SELECT n, root_id, session, started_ms, data ->> 'before_sequence' AS before_sequence,
    max(data ->> 'seen_ms', coalesce(data ->> 'ended_ms', 0)) AS last_ms FROM turns ORDER BY n`
  const spans = (turns.exists ? turns.prepare(query).all() : []) as unknown as TurnSpan[]
  const roots = project.allRoots()
  const hasHistory = (id: string): boolean => {
    const root = roots.find((candidate) => candidate.id === id)
    return root ? !hasExpired(project, root, settings) : store.snapshots().some(({ record }) => record.root_id === id)
  }
  const liveRoots = new Set([...new Set(spans.map(({ root_id }) => root_id))].filter(hasHistory))
  const { kept = [], expired = [] } = Object.groupBy(spans, ({ last_ms, root_id }) =>
    last_ms >= limitMs && liveRoots.has(root_id) ? 'kept' : 'expired',
  )
  // Undoing a turn needs every change that came after it.
  return { kept, expired, cutoffMs: kept.reduce((first, { started_ms }) => Math.min(first, started_ms), limitMs) }
}

/** The snapshots of the files before these turns, which stay for as long as the turns do. */
export const sequencesBefore = (turns: readonly TurnSpan[]): Set<number | null> =>
  new Set(turns.map(({ before_sequence }) => before_sequence))

/** Deletes the turns that have expired, with their steps, their changes and every copy of their text. */
export async function removeTurns(
  project: Project,
  { expired, cutoffMs }: TurnVerdict,
  why: { because: string; compactInMs: number },
): Promise<void> {
  const { turns } = project
  if (!turns.exists) return
  const oldest = turns.prepare('SELECT at_ms FROM changes ORDER BY n LIMIT 1').get()
  if (expired.length === 0 && !(Number(oldest?.at_ms) < cutoffMs)) return
  // The rows go last, so that what a crash leaves undone is found again.
  scheduleCompaction(project, why.compactInMs)
  project.board.forgetTurns(
    project,
    expired.flatMap(({ n }) => turnByNumber(turns, n) ?? []),
  )
  const numbers = JSON.stringify(expired.map(({ n }) => n))
  const amongThem = 'IN (SELECT value FROM json_each(?))'
  turns.transaction(() => {
    for (const table of ['steps', 'turn_keys', 'shared_changes', 'changes'])
      turns.prepare(`DELETE FROM ${table} WHERE turn ${amongThem}`).run(numbers)
    turns.prepare(`DELETE FROM turns WHERE n ${amongThem}`).run(numbers)
    const firstKept = 'coalesce((SELECT n FROM changes WHERE at_ms >= ?1 ORDER BY n LIMIT 1), 9e18)'
    turns.prepare(`DELETE FROM changes WHERE n < ${firstKept}`).run(cutoffMs)
  })
  if (expired.length === 0) return
  await sweepConversations(project)
  project.journal.record({
    kind: 'cleanup',
    message: `Removed ${counted(expired.length, 'prompt')} that ${why.because}`,
  })
}
