import { z } from 'zod'
import { AGENTS } from '../../../shared/agents.ts'
import type { Stored } from '../../base/state/state-database.ts'

export const causeSchema = z.object({
  agent: z.enum(AGENTS).nullable(),
  command: z.string().nullable(),
  task: z.string().nullable(),
  turn: z.string().nullable().optional(),
})

/** A command that Belay has saved for, and has not yet seen finish. */
export const openCommandSchema = z.object({
  /** The agent's session, or the `belay guard` that runs it. */
  owner: z.string(),
  id: z.string(),
  cause: causeSchema,
  started_at_ms: z.number(),
  /** The command runs in the background, so it may outlast its tool call. */
  goes_on: z.boolean(),
  /** The paths that it is known to write or delete, relative to the root. */
  paths: z.array(z.string()),
  /** Whether it may also write or delete others. */
  reaches_further: z.boolean(),
  /** What decides whether a change is its work. */
  claim: z
    .object({
      step: z.number().nullable(),
      /** The subagent that runs it, which may outlast its turn. */
      subagent: z.string().nullable(),
      /** The paths that it names as written or deleted, relative to the root. */
      paths: z.array(z.string()),
      /** Its patterns, each as the text before the first wildcard and after the last. */
      globs: z.array(z.object({ start: z.string(), end: z.string() })).optional(),
      is_open_ended: z.boolean(),
      /** The snapshot, and the length of HEAD's reflog, just before it. */
      sequence: z.number(),
      reflog_bytes: z.number(),
    })
    .optional(),
  /** Null unless it is destructive. */
  checkpoint: z
    .object({
      sequence: z.number(),
      only_edits: z.boolean(),
      overwrites: z.enum(['none', 'named', 'any']),
      spares_ignored: z.boolean(),
      /** Left-out paths that the checkpoint holds, relative to the root. */
      extra: z.array(z.string()),
      /** Absolute paths that it names, that existed, and that the checkpoint does not hold. */
      uncovered: z.array(z.string()),
      /** Keep the checkpoint even if no file changes, because it warns of damage outside the files. */
      must_stay: z.boolean(),
    })
    .nullable(),
})
export type OpenCommand = Stored<typeof openCommandSchema>

export function keyOf({ owner, id }: OpenCommand): string {
  return `${owner} ${id}`
}

/** The same commands, with the checkpoints of these sequences marked to stay. */
export function withCheckpointsKept(commands: readonly OpenCommand[], sequences: ReadonlySet<number>): OpenCommand[] {
  return commands.map(({ checkpoint, ...open }) => ({
    ...open,
    checkpoint: checkpoint && sequences.has(checkpoint.sequence) ? { ...checkpoint, must_stay: true } : checkpoint,
  }))
}
