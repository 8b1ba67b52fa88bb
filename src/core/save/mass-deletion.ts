import { counted } from '../../shared/format.ts'
import type { CountedChange } from '../diff/changes.ts'
import type { Project } from '../project/project.ts'
import type { Root } from '../project/root.ts'
import type { Snapshot } from '../store/snapshot.ts'
import type { Batch } from '../store/store.ts'
import { captureOf, FRESH_COUNTER, type Drafts } from './draft.ts'
import { describeLoss, lostFiles, measureLoss } from './loss.ts'

interface Deletion {
  /** The last snapshot before it. */
  readonly before: Snapshot
  readonly changes: readonly CountedChange[]
}

/** Makes the state before a mass deletion a `destructive_op` checkpoint, and returns that. */
export function markMassDeletion(
  project: Project,
  root: Root,
  batch: Batch,
  drafts: Drafts,
  deletion: Deletion,
): Snapshot {
  const { before, changes } = deletion
  const lost = lostFiles(changes)
  const loss = measureLoss(
    project,
    root,
    lost.length > 0 ? lost : changes.filter(({ removed, added }) => removed > added),
  )
  const label = { trigger: 'destructive_op', reason: `Before ${describeLoss(loss)}` } as const

  let source = before
  if (before.metadata.trigger === 'autosave') {
    source = drafts.relabel(before, label)
    batch.remove(before)
  } else if (before.metadata.trigger !== 'destructive_op') {
    // A checkpoint keeps its own reason, so the same files get a second entry.
    source = drafts.create(label, captureOf(before), { base: before.tree, changes: [], newlyLeftOut: [] })
  }
  const marked = {
    ...source,
    metadata: { ...source.metadata, loss },
    record: { ...source.record, counter: FRESH_COUNTER },
  }
  batch.put(marked)

  batch.afterwards(() => {
    const where = { root: root.path, snapshot_id: marked.metadata.id }
    const body =
      loss.not_in_git > 0
        ? `Git cannot bring back ${counted(loss.not_in_git, 'file')}. Belay saved everything just before.`
        : 'Git has these files too. Belay saved everything just before.'
    project.journal.record({
      kind: 'checkpoint',
      level: 'warning',
      message: describeLoss(loss),
      detail: body,
      ...where,
    })
    if (loss.not_in_git > 0) {
      project.journal.notify({ kind: 'deletion', title: `${describeLoss(loss)} in ${project.name}`, body, ...where })
    }
  })
  return marked
}
