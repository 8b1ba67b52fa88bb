import type { PathWithReason } from '../../../shared/restore.ts'
import type { Project } from '../../content/project/project.ts'
import { readAttachment, type Snapshot } from '../../content/store/snapshot.ts'
import { changesOfPath } from '../../content/turns/changes.ts'
import { markedSince, putMarks, standingOf, type Mark } from '../../content/turns/undo-marks.ts'
import { reportTurnFailure } from '../authors/attribute.ts'
import { STAYS_AWAY, STAYS_BUILT } from './build-products.ts'
import type { Goal } from './goal.ts'
import type { Planned } from './planner.ts'
import type { Taken } from './revert-turns.ts'
import type { Step } from './steps.ts'
import type { Written } from './writer.ts'

// After each restore, records which changes of turns are still in the files.

export const UNDO_ATTACHMENT = 'undo.json'

/** What an undo of turns set out to do. It is kept with its `pre_restore`, so that it can be finished after a crash. */
export interface UndoRecord {
  readonly name: string
  readonly taken: readonly (Taken & { readonly standing: 'undone' | 'spared' })[]
}

/** Leaves out what the planner has dropped. A build product that stays does not make the undo a partial one. */
export function undoRecord(
  name: string,
  all: readonly Taken[],
  steps: readonly Step[],
  planned: Pick<Planned, 'preserved'>,
): UndoRecord {
  const written = new Set(steps.map(({ path }) => path))
  const isBuilt = ({ reason }: PathWithReason): boolean => reason === STAYS_BUILT || reason === STAYS_AWAY
  const built = new Set(planned.preserved.filter(isBuilt).map(({ path }) => path))
  const taken = all.flatMap((unit): UndoRecord['taken'] => {
    if (unit.writes.some((path) => built.has(path))) return [{ ...unit, standing: 'spared' }]
    return !unit.isBlocked && unit.writes.every((path) => written.has(path)) ? [{ ...unit, standing: 'undone' }] : []
  })
  return { name, taken }
}

export function savedUndo(project: Project, preRestore: Snapshot): UndoRecord | undefined {
  return (readAttachment(project.store.objects, preRestore, UNDO_ATTACHMENT) as UndoRecord | undefined) ?? undefined
}

/** The restore has succeeded even if this fails. */
export function recordStanding(project: Project, goal: Goal, preRestore: Snapshot, written: Written): void {
  try {
    const undo = savedUndo(project, preRestore)
    const failed = new Set(written.kept.map(({ path }) => path))
    const marks = undo
      ? undo.taken.flatMap(({ changes, path, writes, standing }) =>
          writes.some((each) => failed.has(each)) ? [] : changes.map((change) => ({ change, path, standing })),
        )
      : goal.reversal
        ? []
        : asOfTarget(project, goal, new Set(written.done.map(({ path }) => path)), failed)
    const when = { rootId: goal.root.id, sequence: preRestore.record.sequence, atMs: project.clock.now() }
    if (marks.length > 0) putMarks(project.turns, marks, when)
  } catch (error) {
    reportTurnFailure(project, error)
  }
}

/** A file that is restored holds exactly the changes that it held then. */
function asOfTarget(project: Project, goal: Goal, paths: ReadonlySet<string>, failed: ReadonlySet<string>): Mark[] {
  const { turns } = project
  const { root, target, action } = goal
  const { sequence } = target.record
  const marks = new Map<number, Mark>()
  const later = new Set<number>()
  // A recovery takes each file from its last copy, which is after the target.
  for (const path of goal.isRecovery ? [] : paths) {
    for (const { n, kind, sequence: at } of changesOfPath(turns, root.id, path)) {
      if (at <= sequence || (kind !== 'agent' && kind !== 'shared')) continue
      later.add(n)
      if (standingOf(turns, n) !== 'undone') marks.set(n, { change: n, path, standing: 'restored' })
    }
  }
  for (const { change, path } of goal.isRecovery ? [] : markedSince(turns, root.id, sequence)) {
    const isBack = paths.has(path) || (action === 'undo' && !failed.has(path))
    if (isBack && !later.has(change)) marks.set(change, { change, path, standing: standingOf(turns, change, sequence) })
  }
  return [...marks.values()]
}
