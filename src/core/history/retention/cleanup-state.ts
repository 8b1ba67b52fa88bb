import { z } from 'zod'
import type { StateValue, Stored } from '../../base/state/state-database.ts'
import type { Project } from '../../content/project/project.ts'

const cleanupSchema = z.object({
  /** When the store is next compacted to free the room of removed snapshots. Null if none was removed. */
  compact_at_ms: z.number().nullable(),
  /** A user has deleted something, so that compaction must leave no unused byte. */
  must_erase: z.boolean().optional(),
  /** The size of the bulk packs after the last compaction. */
  bulk_bytes: z.number().optional(),
  budget_checked: z.object({ at_ms: z.number(), store_bytes: z.number(), budget_mb: z.number() }).nullable(),
  excess_bytes: z.number(),
  room_checked: z.object({ at_ms: z.number(), store_bytes: z.number(), waiting_bytes: z.number() }).optional(),
})

export const cleanupState = (project: Project): StateValue<Stored<typeof cleanupSchema>> =>
  project.state.value('cleanup', cleanupSchema, { compact_at_ms: null, budget_checked: null, excess_bytes: 0 })

/** Schedules a compaction within `delayMs`. It reads every tree, so routine expiry shares one a day. */
export function scheduleCompaction(project: Project, delayMs: number, { mustErase = false } = {}): void {
  const state = cleanupState(project)
  const stored = state.get()
  const compact_at_ms = Math.min(stored.compact_at_ms ?? Infinity, project.clock.now() + delayMs)
  state.trySet({ ...stored, compact_at_ms, must_erase: mustErase || stored.must_erase === true })
}
