import { isInArea, type CountedChange } from '../diff/changes.ts'
import { databaseOf, isSharedMemoryFile, looksLikeDatabase } from '../files/databases.ts'
import { pathsAndBelow } from '../files/path-set.ts'
import { switchedBranch } from '../git/branch-switch.ts'
import { findRepository } from '../git/repository.ts'
import type { HeldLock } from '../lock.ts'
import type { Project } from '../project/project.ts'
import type { Root } from '../project/root.ts'
import { capture } from '../save/capture.ts'
import { captureOf, compare, Drafts } from '../save/draft.ts'
import {
  announceLoss,
  isBuildOutput,
  isMassDeletion,
  measureLoss,
  missingFromGit,
  withLoss,
  withoutMoves,
} from '../save/loss.ts'
import { save } from '../save/save.ts'
import type { Snapshot } from '../store/snapshot.ts'
import type { Batch } from '../store/store.ts'
import { exists } from './gaps.ts'
import type { OpenCommand } from './open-command.ts'

type Test = (open: OpenCommand) => boolean

/** The command lives on after its tool call, so its checkpoint stays a checkpoint. */
export function noteLaunch(project: Project, root: Root, isLaunched: Test): Promise<void> {
  return project.writes.run(() => {
    root.openCommands.trySet(
      root.openCommands.get().map((open) => (isLaunched(open) ? { ...open, goes_on: true } : open)),
    )
  })
}

/** Corrects the checkpoints of commands that have finished by what they really did, and saves the result. */
export function saveAfterCommands(project: Project, root: Root, hasFinished: Test): Promise<void> {
  return project.writes.run(async (lock) => {
    const all = root.openCommands.get()
    const stillOpen = all.filter((open) => !hasFinished(open))
    try {
      if (project.offSwitch() !== null || !root.newest()) return
      // Commands that share a checkpoint are judged together, once the last of them is done.
      const finished = Map.groupBy(
        all.filter(hasFinished).flatMap(({ checkpoint }) => checkpoint ?? []),
        ({ sequence }) => sequence,
      )
      for (const [sequence, claims] of finished) {
        const isShared = stillOpen.some(({ checkpoint }) => checkpoint?.sequence === sequence)
        await judge(project, root, lock, claims, isShared)
      }
      await save(project, root, lock)
    } finally {
      if (stillOpen.length < all.length) root.openCommands.trySet(stillOpen)
    }
  })
}

/** Deleted files, and those that lost something. A file that only grew, or only moved, is whole. */
function destroyed(changes: readonly CountedChange[]): CountedChange[] {
  return withoutMoves(changes).filter(
    ({ path, before, after, removed, binary }) =>
      !isSharedMemoryFile(path) && (!after || (after.oid !== before?.oid && (binary || removed > 0))),
  )
}

/** An agent deletes its own scratch files all day, but these are never scratch. */
function isPrecious({ path, after }: CountedChange): boolean {
  return !after && databaseOf(path) === null && (isInArea(path, 'secrets') || looksLikeDatabase(path))
}

type Claim = NonNullable<OpenCommand['checkpoint']>

async function judge(
  project: Project,
  root: Root,
  lock: HeldLock,
  claims: readonly Claim[],
  isShared: boolean,
): Promise<void> {
  const snapshot = root.bySequence(claims[0]?.sequence)
  if (snapshot?.metadata.trigger !== 'destructive_op') return
  const extra = claims.flatMap((claim) => claim.extra)
  await project.store.write(lock, async (batch) => {
    const now = await capture(project, root, batch, extra.length > 0 ? pathsAndBelow(extra) : undefined)
    const { changes } = await compare(project, batch.objects, snapshot.tree, now.tree)
    const touched = destroyed(changes).filter((change) => !(change.before?.ignored && isBuildOutput(change)))
    const notInGit = touched.length > 0 ? missingFromGit(project, root, touched) : []
    // What a branch switch replaces is not lost, as long as git has it.
    const hasSwitched = switchedBranch(findRepository(root.path), captureOf(snapshot).head, now.head)
    const lost = hasSwitched ? notInGit : touched

    if (lost.length === 0) {
      const struckElsewhere = claims.some(({ reaches_server, uncovered }) => reaches_server || !uncovered.every(exists))
      const { pinned, loss } = snapshot.metadata
      if (!struckElsewhere && !isShared && !pinned && !loss && !isRestoreTarget(root, snapshot))
        drop(project, root, batch, snapshot)
      return
    }
    const marked = withLoss(batch.objects, snapshot, { loss: measureLoss(lost, notInGit), lost, after: now.tree })
    batch.put(marked)
    const isMass = isMassDeletion(changes, snapshot.metadata.files_total) && !notInGit.every(isBuildOutput)
    const isNews =
      snapshot.metadata.loss === null &&
      root.newest(({ metadata }) => metadata.loss !== null && metadata.timestamp > snapshot.metadata.timestamp) ===
        undefined
    batch.afterwards(() => {
      if (isNews) announceLoss(project, root, marked, isMass || notInGit.some(isPrecious))
      else project.journal.changed()
    })
  })
}

/** Files that match it again because the user restored them say nothing of what the command did. */
function isRestoreTarget(root: Root, { record }: Snapshot): boolean {
  return (root.lastRestore()?.record.sequence ?? 0) > record.sequence
}

function drop(project: Project, root: Root, batch: Batch, snapshot: Snapshot): void {
  const { metadata, record } = snapshot
  const counter = record.counter_if_dropped ?? record.counter
  if (record.project_tag !== null && record.project_tag !== 'wanted') {
    // It keeps its name, so that its tag in the project can be found and removed.
    batch.put({ ...snapshot, metadata: { ...metadata, kind: 'autosave' }, record: { ...record, counter } })
  } else {
    const { reason, agent, command, task } = metadata
    const label = { trigger: 'autosave', reason, cause: { agent, command, task } } as const
    const dropped = new Drafts(project, root).relabel(snapshot, label)
    batch.put({ ...dropped, record: { ...dropped.record, counter } })
    batch.remove(snapshot)
  }
  batch.afterwards(() => project.journal.changed())
}
