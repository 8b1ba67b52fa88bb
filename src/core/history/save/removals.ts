import { databaseOf, looksLikeDatabase } from '../../base/files/databases.ts'
import { pathsExactly } from '../../base/files/path-set.ts'
import { absolutePath, isGitLink, baseName, lstatOrNull, orNull, parentPath } from '../../base/files/paths.ts'
import { serverOf, type Server } from '../../base/files/server-data.ts'
import { countChanges, isInArea, type CountedChange } from '../../content/diff/changes.ts'
import { diffTrees, type FileChange, type LeftOutPath } from '../../content/diff/tree-diff.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { looksBuilt } from '../../content/scan/generated.ts'
import { seenOf } from '../../content/scan/scanned.ts'
import {
  entryAt,
  asFile,
  lookUp,
  readFolder,
  sameSeen,
  type FileEntry,
  type LeftOut,
  type Seen,
  type TreeRef,
} from '../../content/store/folder.ts'
import { EMPTY_BLOB, EMPTY_TREE, type ObjectReader } from '../../content/store/objects.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import type { LossRecord, UnsavedRecord } from '../loss/record.ts'
import type { Comparison } from './draft.ts'
import { excludedByUser, type UnsavedReview } from './unsaved.ts'

/** A file that was deleted, overwritten or edited, but not moved. `holder` is the snapshot with its old content. */
export type ReplacedFile = CountedChange & { readonly before: FileEntry; readonly holder: number }

export interface Removals extends Omit<LossRecord, 'files'> {
  readonly files: readonly ReplacedFile[]
}

interface Trees {
  readonly reader: ObjectReader
  readonly last: Snapshot
  readonly now: TreeRef
  readonly sinceLast: Comparison
  readonly unsaved: UnsavedReview
  /** The checkpoints of running commands. They may hold paths that `last` leaves out. */
  readonly commandCheckpoints: readonly Snapshot[]
}

const MOST_MOVE_CANDIDATES = 3
const MOST_EDITED_FRACTION = 0.2
const NOT_USER_DATA: ReadonlySet<LeftOut['reason']> = new Set(['generated', 'belay_data', 'worktree', 'special'])

/** The files, empty folders and left-out paths that were removed or replaced since a root's last save. */
export async function findRemovals(project: Project, root: Root, trees: Trees): Promise<Removals> {
  const { reader, last, now, sinceLast, commandCheckpoints } = trees
  const holder = last.record.sequence
  const changes = sinceLast.changes.map((change) => ({ ...change, holder }))
  const emptyFolders = sinceLast.emptyFoldersGone.map((path) => ({ path, holder }))
  const leftOut: LeftOutPath[] = []

  for (const [path, details] of sinceLast.formerlyLeftOut) {
    const [copy] = commandCheckpoints.flatMap(({ tree, record }) => {
      const entry = entryAt(reader, tree, path)
      return entry ? [{ entry, holder: record.sequence }] : []
    })
    if (!copy) {
      leftOut.push([path, details])
      continue
    }
    const there = entryAt(reader, now, path)
    let files: readonly FileChange[] = [{ path, before: asFile(copy.entry), after: asFile(there) }]
    if (copy.entry.type === 'folder') {
      const inner = diffTrees(reader, copy.entry.ref, there?.type === 'folder' ? there.ref : null, path)
      files = inner.files
      leftOut.push(...inner.formerlyLeftOut)
      emptyFolders.push(...inner.emptyFoldersGone.map((folder) => ({ path: folder, holder: copy.holder })))
    }
    for (const change of await countChanges(reader, project.lines, files))
      changes.push({ ...change, holder: copy.holder })
  }

  const arrivedFiles = changes.flatMap(({ before, after }) =>
    after && after.oid !== before?.oid && after.oid !== EMPTY_BLOB ? after.oid : [],
  )
  const replaced = changes.filter(
    (change): change is ReplacedFile => change.before !== null && change.before.oid !== change.after?.oid,
  )
  return {
    files: withoutEditedMoves(
      project,
      reader,
      withoutMoves(replaced, ({ before }) => before.oid, arrivedFiles),
      changes,
    ),
    empty_folders: emptyFolders,
    unsaved: findUnsavedLosses(project, root, trees, leftOut),
  }
}

/** The left-out paths that are gone or much smaller. `formerly` lists those that are no longer left out. */
function findUnsavedLosses(
  project: Project,
  root: Root,
  trees: Trees,
  formerly: readonly LeftOutPath[],
): UnsavedRecord[] {
  const { reader, last, now, sinceLast, unsaved, commandCheckpoints } = trees
  // SQLite removes its own companions, and a busy database is saved without them.
  const isGone = (path: string): boolean => {
    const database = databaseOf(path)
    return isEmptied(reader, now, path) && (database === null || isEmptied(reader, now, database))
  }
  const vanished = formerly.filter(
    ([path, { reason }]) =>
      !NOT_USER_DATA.has(reason) && reason !== 'waiting' && !unsaved.followed.has(path) && isGone(path),
  )
  // A left-out path has no saved content to compare, so a new one of the same kind counts as its move.
  const kindOf = ([, { reason, folder }]: LeftOutPath): string => `${reason} ${folder}`
  const gone = withoutMoves(vanished, kindOf, sinceLast.arrivedLeftOut.map(kindOf))
  const isExcluded = excludedByUser(project)
  const others = gone.map(([path, { reason, folder }]) => ({
    path,
    folder,
    reason: reason !== 'git_data' && isExcluded({ path, folder }) ? 'excluded' : reason,
  }))
  // What was saved for one command is compared file by file instead.
  const copies = last.record.has_extra ? [last, ...commandCheckpoints] : commandCheckpoints
  const followed = unsaved.lost.filter(({ path }) => !copies.some(({ tree }) => entryAt(reader, tree, path)))
  return [...followed, ...others, ...findWaitingLosses(root, trees, formerly)].map((item) => ({
    ...item,
    holder: item.reason === 'git_data' || item.reason === 'waiting' ? null : lastSavedIn(reader, root, item.path),
    back: 'no',
  }))
}

/** The files that were still waiting for their first copy, and are gone, half gone, or overwritten by a command. */
function findWaitingLosses(
  root: Root,
  { reader, now, sinceLast }: Trees,
  formerly: readonly LeftOutPath[],
): Omit<UnsavedRecord, 'holder' | 'back'>[] {
  const earlier = [...formerly, ...sinceLast.changedWhileWaiting].flatMap(([path, { seen }]) =>
    seen ? { path, seen } : [],
  )
  if (earlier.length === 0) return []
  // A move keeps a file's size, time and inode.
  const onDiskNow = (path: string): Seen | null => {
    const stats = orNull(() => lstatOrNull(absolutePath(root.path, path)))
    return stats && seenOf(stats)
  }
  const overwritten = pathsExactly(
    root.openCommands
      .get()
      .flatMap(({ checkpoint, paths }) => (checkpoint && checkpoint.overwrites !== 'none' ? paths : [])),
  )
  const lost = earlier.flatMap(({ path, seen }) => {
    const there = lookUp(reader, now, path)
    const item = { path, reason: 'waiting', folder: false, bytes: seen[0] } as const
    const current = there && ('reason' in there ? there.seen : onDiskNow(path))
    if (!there) return seen[0] > 0 ? { seen, item } : []
    if (!current || sameSeen(current, seen) || seen[0] === 0) return []
    return current[0] * 2 <= seen[0] || overwritten.covers(path)
      ? { seen, item: { ...item, left_bytes: current[0] } }
      : []
  })
  if (lost.length === 0) return []
  const arrived = new Set([
    ...[...sinceLast.arrivedLeftOut, ...sinceLast.changedWhileWaiting].map(([path]) => String(onDiskNow(path))),
    ...sinceLast.changes.flatMap(({ path, after }) => (after ? String(onDiskNow(path)) : [])),
  ])
  return lost.flatMap(({ seen, item }) => (arrived.has(String(seen)) ? [] : item))
}

/** Drops the removed items whose content appeared elsewhere. Each new path cancels one removed item. */
function withoutMoves<T>(candidates: readonly T[], contentOf: (item: T) => string, arrived: readonly string[]): T[] {
  const unmatched = Map.groupBy(arrived, (content) => content)
  return candidates.filter((item) => unmatched.get(contentOf(item))?.pop() === undefined)
}

/** Drops the deleted files that were moved and edited: a new file of the same name has most of their lines. */
function withoutEditedMoves(
  project: Project,
  reader: ObjectReader,
  candidates: readonly ReplacedFile[],
  changes: readonly CountedChange[],
): ReplacedFile[] {
  const arrived = Map.groupBy(
    changes.filter(({ before, binary }) => !before && !binary),
    ({ path }) => baseName(path),
  )
  return candidates.filter(({ path, before, after, removed: lines }) => {
    const sameName = after || lines === 0 ? [] : (arrived.get(baseName(path)) ?? [])
    const index = sameName.slice(0, MOST_MOVE_CANDIDATES).findIndex((other) => {
      const [, removed = lines] = project.lines.between(reader, before.oid, other.after?.oid ?? null) ?? []
      return removed <= lines * MOST_EDITED_FRACTION
    })
    if (index >= 0) sameName.splice(index, 1)
    return index < 0
  })
}

/** Whether nothing is at the path, or only an empty file or folder. */
export function isEmptied(reader: ObjectReader, tree: TreeRef, path: string): boolean {
  const found = lookUp(reader, tree, path)
  if (!found || 'reason' in found) return !found
  return found.type === 'folder'
    ? found.ref.tree === EMPTY_TREE && readFolder(reader, found.ref).leftOut.size === 0
    : found.oid === EMPTY_BLOB
}

/** The last snapshot that saved a path, going back only for as long as the path existed. */
function lastSavedIn(reader: ObjectReader, root: Root, path: string): number | null {
  for (const { tree, record } of root.snapshots()) {
    if (isEmptied(reader, tree, path)) return null
    if (entryAt(reader, tree, path)) return record.sequence
  }
  return null
}

export function isDeletedOrEmptied({ after }: ReplacedFile): boolean {
  return !after || after.oid === EMPTY_BLOB
}

/** Whether a change removed at least 20 lines, and over twice as many as it added. */
export function isMostlyRemoved({ added, removed }: ReplacedFile): boolean {
  return removed >= 20 && removed > 2 * added
}

/** Whether a file can be made again: ignored build output, or a `.git` link. */
export function isDerived({ path, before, binary }: ReplacedFile): boolean {
  const isProgram = binary && (before.mode & 0o100) !== 0 && !baseName(path).includes('.')
  return isGitLink(path) || (before.ignored && (isProgram || looksBuilt(path, true)))
}

/** Secrets and databases, whose loss matters even when it is a single file. */
export function isSecretOrDatabase(path: string): boolean {
  return isInArea(path, 'secrets') || looksLikeDatabase(databaseOf(path) ?? path)
}

/** The database server whose data folder is at `path` in a tree, if it is one. */
export function serverAt(reader: ObjectReader, tree: TreeRef, path: string): Server | undefined {
  const entry = entryAt(reader, tree, path)
  const folder = entry?.type === 'folder' ? readFolder(reader, entry.ref) : undefined
  return folder && serverOf((name) => folder.entries.has(name) || folder.leftOut.has(name))
}

/** Returns a lookup from a path to the outermost data folder of a database server that holds it. */
export function serverFolderLookup(reader: ObjectReader, tree: TreeRef): (path: string) => string | null {
  const known = new Map<string, string | null>([['', null]])
  const around = (folder: string): string | null => {
    if (!known.has(folder))
      known.set(folder, around(parentPath(folder)) ?? (serverAt(reader, tree, folder) ? folder : null))
    return known.get(folder) ?? null
  }
  return (path) => around(parentPath(path))
}
