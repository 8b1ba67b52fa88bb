import { BelayError } from '../../../shared/errors.ts'
import type { LossAccount } from '../../../shared/loss.ts'
import type { Metadata } from '../../../shared/snapshots.ts'
import { findSnapshot } from '../../content/project/find-snapshot.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { EMPTY_REF, sameRef } from '../../content/store/folder.ts'
import { removeProjectTag } from '../archive/project-tag.ts'
import { releaseContentOf } from '../authors/turn-content.ts'
import { findLoss, showLoss } from '../loss/losses.ts'
import { wasInterrupted } from '../restore/intent.ts'
import { compare, factsOf } from '../save/draft.ts'
import { retireSurplus } from '../save/retention-policy.ts'
import { scheduleCompaction } from './cleanup-state.ts'

/** Pins or unpins a snapshot. Pinning a checkpoint that fell off the list puts it back there. */
export function setPinned(project: Project, root: Root, id: string, pinned: boolean): Promise<Metadata> {
  return project.writes.run(async (lock) => {
    const snapshot = findSnapshot(project, root, id)
    const returns = pinned && snapshot.record.retired_at !== null
    const metadata: Metadata = { ...snapshot.metadata, pinned, ...(returns && { kind: 'checkpoint' }) }
    const record = { ...snapshot.record, ...(returns && { retired_at: null }) }
    await project.store.write(lock, ({ put }) => put({ ...snapshot, metadata, record }))
    await retireSurplus(project, project.rootOf(snapshot), lock)
    project.journal.changed()
    return findSnapshot(project, root, metadata.id).metadata
  })
}

/** Deletes a snapshot. Those that use it as their diff base get its predecessor, or they would keep its content. */
export function deleteSnapshot(project: Project, root: Root, id: string): Promise<Metadata> {
  return project.writes.run(async (lock) => {
    const doomed = findSnapshot(project, root, id)
    const { sequence, root_id } = doomed.record
    const others = project.store
      .snapshots()
      .filter((snapshot) => snapshot.record.root_id === root_id && snapshot !== doomed)
    const predecessor = others.find(
      ({ record, metadata }) => record.sequence < sequence && metadata.kind === 'checkpoint',
    )
    const isStillHeld = others.some(({ tree }) => sameRef(tree, doomed.tree))
    const owner = project.rootOf(doomed)
    const endsUndo = doomed === owner.lastRestore()
    if (endsUndo && wasInterrupted(project, owner)) {
      throw new BelayError(
        'refused',
        'A restore that was cut short needs that checkpoint.',
        'Finish or undo the restore first.',
      )
    }
    await removeProjectTag(project, doomed)
    releaseContentOf(project, owner, doomed)
    await project.store.write(lock, async (batch) => {
      for (const other of others) {
        // Undo must not fall through to an older restore.
        let snapshot =
          endsUndo && other.record.restore ? { ...other, record: { ...other.record, restore: null } } : other
        if (!isStillHeld && sameRef(other.base, doomed.tree)) {
          const { base, changes } = await compare(project, batch.objects, predecessor?.tree ?? EMPTY_REF, other.tree)
          snapshot = { ...snapshot, base, metadata: { ...other.metadata, ...factsOf(changes) } }
        }
        if (snapshot !== other) batch.put(snapshot)
      }
      batch.remove(doomed)
      // Schedule before the ref goes, in case of a crash, and again after, in case a compaction ran in between.
      scheduleCompaction(project, 0, { mustErase: true })
    })
    scheduleCompaction(project, 0, { mustErase: true })
    project.journal.record({
      kind: 'cleanup',
      message: `Deleted “${doomed.metadata.reason}”`,
      detail: doomed.metadata.id,
      root: root.path,
    })
    return doomed.metadata
  })
}

/** Marks a loss as intended. Its checkpoint is then subject to retention again. */
export function dismissLoss(project: Project, here: Root, id: string): Promise<LossAccount> {
  return project.writes.run(async (lock) => {
    const checkpoint = findLoss(project, here, id)
    const { metadata } = checkpoint
    const root = project.rootOf(checkpoint)
    if (metadata.loss && metadata.loss.state !== 'back') {
      const dismissed = {
        ...checkpoint,
        metadata: { ...metadata, loss: { ...metadata.loss, state: 'dismissed' as const } },
      }
      await project.store.write(lock, ({ put }) => put(dismissed))
      await retireSurplus(project, root, lock)
      project.journal.changed()
    }
    return showLoss(project, root, metadata.id)
  })
}
