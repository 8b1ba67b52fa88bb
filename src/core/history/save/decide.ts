import { AUTOSAVE, type Label } from './label.ts'
import { highestRisk } from './triggers.ts'

/** The inputs of `decide`. */
interface Situation {
  /** The checkpoint that the caller wants. */
  readonly asked: Label | undefined
  /** The label to use if the result is an autosave. */
  readonly autosave: Label | undefined
  /** Set if the root has no snapshot yet. */
  readonly baseline: Label | undefined
  /** The triggers that are due. */
  readonly due: readonly Label[]
  readonly isFolderGone: boolean
  /** Whether the files differ from the last snapshot. */
  readonly hasChanged: boolean
  readonly hasSwitched: boolean
  /** What has been lost since the last snapshot. */
  readonly loss: 'none' | 'some' | 'mass'
  readonly followsRestore: boolean
  /** The caller wants a snapshot only if something was lost. */
  readonly onlyIfLost: boolean
  /** The last snapshot is a destructive command's checkpoint that this command may reuse. */
  readonly isLastShareable: boolean
}

type Decision =
  /** `share`: reuse the last checkpoint. */
  | { readonly kind: 'nothing' | 'refuse' }
  | { readonly kind: 'checkpoint' | 'share' | 'autosave'; readonly label: Label }

/** Chooses between a checkpoint, an autosave and nothing. It reads and writes nothing itself. */
export function decide(situation: Situation): Decision {
  const { asked, baseline, loss, hasChanged, hasSwitched, followsRestore } = situation
  if (situation.onlyIfLost && loss === 'none') return { kind: 'nothing' }
  // A missing folder is saved only before a restore, so that the restore can be undone.
  if (situation.isFolderGone && (baseline || asked?.trigger !== 'pre_restore'))
    return { kind: asked || baseline ? 'refuse' : 'nothing' }

  // No trigger fires just after a loss or a restore: neither state deserves a checkpoint.
  const due = loss !== 'none' || followsRestore ? [] : situation.due
  const label = baseline ? (asked ?? baseline) : highestRisk(asked ? [asked, ...due] : due)
  if (label) {
    const shares = label.trigger === 'destructive_op' && situation.isLastShareable && !hasChanged && loss === 'none'
    return { kind: shares ? 'share' : 'checkpoint', label }
  }

  // Save a branch switch even if it changed no file, or the next edit would be taken for the switch.
  if (!hasChanged && !hasSwitched) return { kind: 'nothing' }
  const reason =
    (loss === 'mass' && 'After a mass deletion') ||
    (followsRestore && 'After a restore') ||
    (hasSwitched && 'After switching branches')
  return { kind: 'autosave', label: reason ? { ...AUTOSAVE, reason } : (situation.autosave ?? AUTOSAVE) }
}
