import { z } from 'zod'

export const restoreRequestSchema = z.discriminatedUnion('action', [
  z.strictObject({
    action: z.literal('restore'),
    id: z.string().min(1),
    /** Files or folders, relative to the root. Absent or empty means everything. */
    paths: z.array(z.string().min(1)).optional(),
    /** An absolute path to a new or empty folder. The project itself is then left alone. */
    to: z.string().min(1).optional(),
  }),
  /** Takes back the last restore. */
  z.strictObject({ action: z.literal('undo') }),
  /** Completes a restore that was cut short. */
  z.strictObject({ action: z.literal('finish') }),
])

export type RestoreRequest = z.infer<typeof restoreRequestSchema>

export interface PathWithReason {
  readonly path: string
  readonly reason: string
}

/** In these lists, a folder that is named for itself (it is empty, or its mode differs) ends in `/`. */
export interface RestorePlan {
  /** Passing it to `restore.apply` makes that fail with `plan_changed` if the plan is no longer this one. */
  readonly token: string
  readonly target: { readonly id: string; readonly reason: string; readonly timestamp: string }
  readonly destination: string
  readonly rewrite: readonly string[]
  readonly bring_back: readonly string[]
  readonly delete: readonly string[]
  /** Paths that ought to change but will not. */
  readonly kept: readonly PathWithReason[]
  /** Paths that differ and stay by design, such as Belay's own config file. */
  readonly preserved: readonly PathWithReason[]
  readonly warnings: readonly string[]
}

export interface RestoreResult {
  readonly restored: readonly string[]
  readonly deleted: readonly string[]
  readonly kept: readonly PathWithReason[]
  /** The `pre_restore` checkpoint. Null for a restore into another folder. */
  readonly undo: string | null
}
