import { BelayError } from '../../../shared/errors.ts'
import type { PathWithReason, RestorePlan } from '../../../shared/restore.ts'
import type { Head } from '../../base/git/repository.ts'
import { describeLeftOut } from '../../content/scan/reasons.ts'
import { lookUp, type TreeRef } from '../../content/store/folder.ts'
import { sha1Hex, type ObjectReader, type ObjectWriter, type Oid } from '../../content/store/objects.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import type { Goal } from './goal.ts'
import { planRevert } from './plan-revert.ts'
import { planSafeSteps } from './safe-steps.ts'
import { summarize, type Step } from './steps.ts'
import type { UndoRecord } from './turn-standing.ts'
import { foldWaiting, gapWarnings, headWarnings, olderCopyWarnings, savedWarnings } from './warnings.ts'

export interface PlannedGoal {
  readonly plan: RestorePlan
  readonly steps: readonly Step[]
  /** Only for an undo of turns. */
  readonly undo?: UndoRecord | undefined
  /** Stores the content that the steps need and no snapshot has. Returns the attachments that keep it. */
  readonly attach?: (writer: ObjectWriter) => Record<string, Oid>
}

/** Plans a restore or a revert. `current` is the destination as just saved. */
export async function planGoal(
  reader: ObjectReader,
  goal: Goal,
  current: { readonly tree: TreeRef; readonly head: Head },
): Promise<PlannedGoal> {
  const { target, scope, elsewhere, reversal } = goal
  if (reversal) return planRevert(reader, { ...goal, reversal }, current.tree)
  const destination = elsewhere ?? goal.root.path
  const uncovered = scope.named.flatMap((path) => checkNamed(reader, target, current.tree, path))
  const planned = await planSafeSteps(
    {
      reader,
      platform: goal.platform,
      destination,
      target: target.tree,
      targetRules: target.record.rules,
      current: current.tree,
      scope,
    },
    goal,
  )
  const { steps, serverFolders: server_folders } = planned

  const { id, reason, timestamp } = target.metadata
  const lists = { ...summarize(steps), kept: [...uncovered, ...foldWaiting(planned.kept)] }
  const warnings = [
    ...headWarnings(target, current.head),
    ...planned.warnings,
    ...(goal.isRecovery
      ? olderCopyWarnings(steps, target.metadata.loss?.at ?? timestamp, 'the loss')
      : olderCopyWarnings(steps, timestamp, 'that checkpoint')),
    ...savedWarnings(target),
    ...(goal.action === 'restore' ? gapWarnings(reader, target, destination, scope) : []),
  ]
  const token = sha1Hex(JSON.stringify([goal.action, target.tree, destination, lists, planned.inUse]))
  const preserved = foldWaiting(planned.preserved.filter(({ path }) => !uncovered.some((named) => named.path === path)))
  return {
    steps,
    plan: { token, target: { id, reason, timestamp }, destination, ...lists, preserved, warnings, server_folders },
  }
}

/** Checks a path that the user named. Throws if neither tree has it, and reports it if it was left out. */
function checkNamed(reader: ObjectReader, target: Snapshot, current: TreeRef, path: string): PathWithReason[] {
  const then = lookUp(reader, target.tree, path)
  if (then && 'reason' in then)
    return [{ path, reason: `That checkpoint does not hold it. ${describeLeftOut(then.reason)}` }]
  if (then) return []
  const now = lookUp(reader, current, path)
  if (now && 'reason' in now)
    return [{ path, reason: `It is not saved, so it is not deleted. ${describeLeftOut(now.reason)}` }]
  if (now) return []
  throw new BelayError(
    'not_found',
    `${target.metadata.id} does not hold ${path}.`,
    `Check the name. \`belay log\` lists the saved versions of a file.`,
  )
}
