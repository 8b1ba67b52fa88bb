import { byFolder } from '../../../shared/by-folder.ts'
import { BelayError } from '../../../shared/errors.ts'
import { counted, formatBytes, grouped, inBackticks, joinedWithAnd, listed, wasOrWere } from '../../../shared/format.ts'
import {
  describeOlderCopies,
  lossStateOf,
  lossTitle,
  type LossAccount,
  type LostFile,
  type UnsavedPath,
} from '../../../shared/loss.ts'
import { unsavedSize } from '../../../shared/projects.ts'
import { absolutePath, parentPath } from '../../base/files/paths.ts'
import { findRepository } from '../../base/git/repository.ts'
import { indexStampOf } from '../../base/git/tracked-files.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { describeLeftOut, isForeign } from '../../content/scan/reasons.ts'
import { asFile, fileAt, lookUp, walkLeftOut } from '../../content/store/folder.ts'
import { isInsideDeletion, type Snapshot } from '../../content/store/snapshot.ts'
import { holdsHistoryOf } from '../git-history/describe.ts'
import { findInGit } from './in-git.ts'
import { lossRecordOf, unsavedWork, type LostFileRecord } from './record.ts'

/** Returns a lookup from a lost file to the snapshot that has its newest copy, if the store still has one. */
export function copyLookup(project: Project, root: Root): (file: LostFileRecord) => Snapshot | undefined {
  const { objects } = project.store
  const snapshots = root.snapshots()
  const bySequence = new Map(snapshots.map((snapshot) => [snapshot.record.sequence, snapshot]))
  let lastFound: Snapshot[] = []
  return ({ path, oid, holder }) => {
    if (!objects.has(oid) && !objects.hasLoose(oid)) return undefined
    const recorded = bySequence.get(holder)
    if (recorded) return recorded
    // The recorded snapshot was deleted. Search the others for the same content, starting with the last match.
    const other = [...lastFound, ...snapshots].find(({ tree }) => fileAt(objects, tree, path)?.oid === oid)
    if (other) lastFound = [other]
    return other
  }
}

/** From this many files, git's answer is cached: it is slow, and the window asks again after every save. */
const LARGE_LOSS_FILES = 1000
const gitAnswers = new WeakMap<Snapshot, { readonly stamp: string; readonly paths: ReadonlySet<string> }>()

async function pathsInGit(project: Project, root: Root, checkpoint: Snapshot): Promise<ReadonlySet<string>> {
  const { files } = lossRecordOf(project.store.objects, checkpoint)
  const stamp = JSON.stringify([root.head(), indexStampOf(findRepository(root.path))])
  const known = gitAnswers.get(checkpoint)
  if (known?.stamp === stamp) return known.paths
  const paths = new Set((await findInGit(project, root, checkpoint, files)).keys())
  if (files.length >= LARGE_LOSS_FILES) gitAnswers.set(checkpoint, { stamp, paths })
  return paths
}

/** The report on one loss: what disappeared, which of it Belay or git can bring back, and what is gone for good. */
export async function accountOf(project: Project, root: Root, checkpoint: Snapshot): Promise<LossAccount> {
  const { id, reason, timestamp, loss } = checkpoint.metadata
  const state = lossStateOf(checkpoint.metadata, project.clock.now())
  if (!loss || !state) throw noLossAfter(id)
  const { objects } = project.store
  const lost = lossRecordOf(objects, checkpoint)
  const snapshotWith = copyLookup(project, root)
  const inGit = await pathsInGit(project, root, checkpoint)
  const [newest, isMissing] = [root.newest(), root.isMissing()]
  const isBack = ({ path, oid, is_back }: LostFileRecord): boolean => {
    // Each save updates `is_back` in an open loss. For any other loss, check the newest snapshot.
    if (!newest || (!is_back && state === 'open')) return false
    const there = isMissing ? undefined : lookUp(objects, newest.tree, path)
    return is_back ? there !== undefined : newest !== checkpoint && asFile(there)?.oid === oid
  }

  const files = lost.files.map((file): LostFile => ({
    path: file.path,
    change: file.left === null ? 'deleted' : 'overwritten',
    snapshot_id: snapshotWith(file)?.metadata.id ?? null,
    other_snapshot_ids: (file.other_holders ?? []).flatMap((other) => root.bySequence(other)?.metadata.id ?? []),
    in_git: inGit.has(file.path) && !file.stale,
    is_back: isBack(file),
    ...(file.stale && { older_copy_at: file.stale }),
  }))
  const unsaved = unsavedWork(lost).map(
    ({ path, folder, reason: why, holder, back, bytes, is_partial = false, left_bytes }): UnsavedPath => ({
      path: folder ? `${path}/` : path,
      reason: describeLeftOut(why),
      snapshot_id: holder === null ? null : (root.bySequence(holder)?.metadata.id ?? null),
      is_back: back === 'whole',
      is_older_copy_back: back === 'older_copy',
      ...(bytes !== undefined && { bytes, is_partial }),
      ...(left_bytes !== undefined && { left_bytes }),
    }),
  )
  const repositories = lost.unsaved
    .filter((item) => item.reason === 'git_data')
    .map(({ path }) => parentPath(path))
    .map((path) => ({ path, is_saved: holdsHistoryOf(project, absolutePath(root.path, path)) }))

  // Once a loss counts as back, do not report its derived files as missing.
  const missing = files.filter(({ is_back }, index) => !is_back && !(state === 'back' && lost.files[index]?.is_derived))
  const stillUnsaved = unsaved.filter(({ is_back }) => !is_back)
  const isHeld = ({ snapshot_id }: LostFile | UnsavedPath): boolean => snapshot_id !== null
  const olderCopies = stillUnsaved.filter((item) => isHeld(item) && !item.is_older_copy_back)
  const isAllBack = files.length > 0 && missing.length + olderCopies.length === 0
  const changed = files.filter((file) => file.other_snapshot_ids.length > 0).map(({ path }) => path)
  const gone = repositories.filter(({ path }) => !hasRepository(root, path))
  const at = loss.at ?? timestamp
  const stale = files.flatMap(({ path, older_copy_at, snapshot_id }) =>
    older_copy_at && snapshot_id !== null ? { path, written_at: older_copy_at } : [],
  )
  return {
    id,
    root: root.path,
    reason,
    at,
    state: isAllBack ? 'back' : state,
    title: lossTitle(loss),
    outlook: [
      // The bad news comes first, since a notification may show only a line or two.
      ...describeUnsaved(stillUnsaved),
      ...(stale.length > 0
        ? [`Belay has only ${describeOlderCopies(stale, at, 'the loss')}. Later changes are gone.`]
        : []),
      ...describeFiles(files.length, missing, stillUnsaved.length + stale.length > 0),
      ...(changed.length > 0 ? [`Belay also holds another lost version of ${listed(changed)}.`] : []),
      ...describeHistory(gone),
    ].join(' '),
    recoverable: missing.filter(isHeld).length + olderCopies.length,
    unrecoverable: missing.filter((file) => !isHeld(file)).length + stillUnsaved.length + stale.length,
    files,
    unsaved,
    repositories,
  }
}

export function noLossAfter(id: string): BelayError {
  return new BelayError('not_found', `Belay saw no loss after ${id}.`, '`belay losses` lists those that it saw.')
}

function hasRepository(root: Root, folder: string): boolean {
  const workFolder = absolutePath(root.path, folder)
  return findRepository(workFolder)?.workFolder === workFolder
}

const itOrThem = (count: number): string => (count === 1 ? 'it' : 'them')

function describeFiles(total: number, missing: readonly LostFile[], hasUnsaved: boolean): string[] {
  if (total === 0) return []
  if (missing.length === 0) return [hasUnsaved ? 'What Belay had saved is back.' : 'What was lost is back.']
  const held = missing.filter(({ snapshot_id }) => snapshot_id !== null).length
  const dropped = missing.filter(({ snapshot_id }) => snapshot_id === null).map(({ path }) => path)
  const notInGit = missing.filter(({ in_git }) => !in_git).length
  const back = total - missing.length
  const isWhole = held === total && !hasUnsaved
  const which = isWhole ? (total === 1 ? 'it back' : `back all ${grouped(total)}`) : `back ${counted(held, 'file')}`
  return [
    back > 0 && `${counted(back, 'file')} ${back === 1 ? 'is' : 'are'} back.`,
    notInGit > 0
      ? `Git cannot bring back ${counted(notInGit, 'file')}.`
      : `Git has ${back > 0 ? 'the rest' : itOrThem(total)}.`,
    held > 0 && `Belay can bring ${which}, as it last saved ${itOrThem(held)}.`,
    dropped.length > 0 && `Belay no longer holds ${listed(dropped)}.`,
  ].filter((sentence) => sentence !== false)
}

function describeUnsaved(unsaved: readonly UnsavedPath[]): string[] {
  const pathsWhere = (test: (item: UnsavedPath) => boolean): string[] => unsaved.filter(test).map(({ path }) => path)
  const restored = pathsWhere((item) => item.is_older_copy_back)
  const older = pathsWhere((item) => !item.is_older_copy_back && item.snapshot_id !== null)
  const never = unsaved.filter((item) => !item.is_older_copy_back && item.snapshot_id === null)
  const gone = never.filter(({ left_bytes }) => left_bytes === undefined)
  const waiting = gone.filter(({ reason }) => reason === describeLeftOut('waiting'))
  const leftOut = gone.filter(({ reason }) => reason !== describeLeftOut('waiting'))
  const cannot = ({ length }: readonly UnsavedPath[]): string => `so Belay cannot bring ${itOrThem(length)} back.`
  const shrunk = unsaved.filter(({ left_bytes }) => left_bytes !== undefined)
  return [
    ...shrunk.slice(0, 3).map(({ path, bytes = 0, is_partial = false, left_bytes = 0, snapshot_id }) => {
      const before = unsavedSize({ bytes, is_partial })
      const fate =
        left_bytes * 2 > bytes ? `(${before}) was overwritten` : `shrank from ${before} to ${formatBytes(left_bytes)}`
      const sizes = `${inBackticks(path)} ${fate}.`
      return snapshot_id === null ? `${sizes} It was not saved, so Belay cannot bring back what it lost.` : sizes
    }),
    shrunk.length > 3 && `${counted(shrunk.length - 3, 'other unsaved path')} lost content too.`,
    restored.length > 0 && `Only an older copy of ${listed(restored)} is back. What was added to it later is gone.`,
    older.length > 0 &&
      `${listed(older)} ${wasOrWere(older.length)} left out of the last save, so Belay has only an older copy.`,
    leftOut.length > 0 && `${nameUnsaved(leftOut)} ${wasOrWere(leftOut.length)} not saved, ${cannot(leftOut)}`,
    waiting.length > 0 &&
      `${nameUnsaved(waiting)} ${wasOrWere(waiting.length)} still waiting to be saved, ${cannot(waiting)}`,
  ].filter((sentence) => sentence !== false)
}

/** "`dump.sql` (3.0 GB) and 1,200 paths in `clips/`". */
function nameUnsaved(paths: readonly Pick<UnsavedPath, 'path' | 'bytes' | 'is_partial'>[]): string {
  const groups = byFolder(paths, 3)
  const names = groups.slice(0, 3).map(({ path, items }) => {
    if (items.length > 1) return `${counted(items.length, 'path')} in ${inBackticks(path)}`
    const { bytes, is_partial = false } = items[0] ?? {}
    return inBackticks(path) + (bytes === undefined ? '' : ` (${unsavedSize({ bytes, is_partial })})`)
  })
  const others = groups.slice(3).reduce((sum, { items }) => sum + items.length, 0)
  return joinedWithAnd(others > 0 ? [...names, counted(others, 'other')] : names)
}

function describeHistory(repositories: LossAccount['repositories']): string[] {
  return [...Map.groupBy(repositories, ({ is_saved }) => is_saved)].map(([isSaved, group]) => {
    const folders = listed(group.map(({ path }) => (path === '' ? '.git' : `${path}/.git`)))
    return isSaved
      ? `The history in ${folders} is saved: \`belay git-history restore\` brings it back.`
      : `The history in ${folders} is not saved.`
  })
}

/** A sentence that says what Belay has saved of a root whose folder is gone. */
export function describeHeld(project: Project, root: Root): string {
  const snapshots = root.snapshots()
  const whole = snapshots.find(
    (snapshot) => snapshot.metadata.files_total > 0 && !isInsideDeletion(snapshots, snapshot),
  )
  if (!whole) return 'Belay holds none of its files.'
  try {
    const leftOut = [...walkLeftOut(project.store.objects, whole.tree)]
      .filter(([, { reason }]) => !isForeign(reason) && reason !== 'generated' && reason !== 'special')
      .map(([path, { folder }]) => ({ path: folder ? `${path}/` : path }))
    const held = `Belay holds ${counted(whole.metadata.files_total, 'file')} of it, as last saved.`
    return leftOut.length === 0 ? held : `${held} That save left out ${nameUnsaved(leftOut)}.`
  } catch {
    return 'Its last save cannot be read. `belay verify` says which others can.'
  }
}
