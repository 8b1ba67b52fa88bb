import type { Cause } from '../../shared/snapshots.ts'

/** A command that Belay has saved for, and has not yet seen finish. */
export interface OpenCommand {
  /** The agent's session, or the `belay guard` that runs it. */
  readonly owner: string
  readonly id: string
  readonly cause: Cause
  readonly started_at_ms: number
  /** It was launched into the background, so the end of its tool call says nothing of its own. */
  readonly goes_on: boolean
  /** Null unless it is destructive. */
  readonly checkpoint: {
    readonly sequence: number
    /** Left-out paths that the checkpoint holds, relative to the root. */
    readonly extra: readonly string[]
    /** Absolute paths that it names, that existed, and that the checkpoint does not hold. */
    readonly uncovered: readonly string[]
    readonly reaches_server: boolean
  } | null
}
