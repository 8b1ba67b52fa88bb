import { inBackticks } from '../../shared/format.ts'
import type { CountedChange } from '../diff/changes.ts'
import type { Project } from '../project/project.ts'
import type { Root } from '../project/root.ts'
import type { TreeRef } from '../store/folder.ts'
import type { Snapshot } from '../store/snapshot.ts'
import type { Batch } from '../store/store.ts'
import { captureOf, FRESH_COUNTER, type Drafts } from './draft.ts'
import { announceLoss, describeLoss, isBuildOutput, lostFiles, measureLoss, missingFromGit, withLoss } from './loss.ts'

interface Deletion {
  /** The last snapshot before it. */
  readonly before: Snapshot
  readonly after: TreeRef
  readonly changes: readonly CountedChange[]
}

/** Makes the state before a mass deletion a `destructive_op` checkpoint, and returns that. */
export function markMassDeletion(
  project: Project,
  root: Root,
  batch: Batch,
  drafts: Drafts,
  { before, after, changes }: Deletion,
): Snapshot {
  const plainlyLost = lostFiles(changes)
  const lost = plainlyLost.length > 0 ? plainlyLost : changes.filter(({ removed, added }) => removed > added)
  const notInGit = missingFromGit(project, root, lost)
  const loss = measureLoss(lost, notInGit)
  const cause = root.openCommands.get().findLast(({ goes_on }) => !goes_on)?.cause
  const during = cause?.command ? ` during ${inBackticks(cause.command, 60)}` : ''
  const label = { trigger: 'destructive_op', reason: `Before ${describeLoss(loss)}${during}`, cause } as const

  // The end of its command has already told of this loss.
  if (before.metadata.loss) return before

  let source = before
  if (before.metadata.trigger === 'autosave') {
    source = drafts.relabel(before, label)
    batch.remove(before)
  } else if (before.metadata.trigger !== 'destructive_op') {
    // A checkpoint keeps its own reason, so the same files get a second entry.
    source = drafts.create(label, captureOf(before), { base: before.tree, changes: [], newlyLeftOut: [] })
  }
  const counted = { ...source, record: { ...source.record, counter: FRESH_COUNTER } }
  const marked = withLoss(batch.objects, counted, { loss, lost, after })
  batch.put(marked)
  batch.afterwards(() => announceLoss(project, root, marked, !notInGit.every(isBuildOutput)))
  return marked
}
