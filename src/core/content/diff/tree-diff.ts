import { childPath } from '../../base/files/paths.ts'
import {
  asFile,
  EMPTY_FOLDER,
  keyOf,
  readFolder,
  sameContent,
  sameFile,
  sameRef,
  sameSeen,
  type Entry,
  type FileEntry,
  type Folder,
  type LeftOut,
  type TreeRef,
} from '../store/folder.ts'
import type { ObjectReader } from '../store/objects.ts'

export interface FileChange {
  readonly path: string
  readonly before: FileEntry | null
  readonly after: FileEntry | null
}

export type LeftOutPath = readonly [path: string, details: LeftOut]

export interface TreeDiff {
  readonly files: readonly FileChange[]
  /** Paths that were saved and are now left out. They still exist, so they are not among the deleted. */
  readonly newlyLeftOut: readonly LeftOutPath[]
  /** Paths that were left out, and are now saved or gone. */
  readonly formerlyLeftOut: readonly LeftOutPath[]
  /** Paths that are new, and left out. */
  readonly arrivedLeftOut: readonly LeftOutPath[]
  /** Files that waited, and still do but have changed. Each has its earlier details. */
  readonly changedWhileWaiting: readonly LeftOutPath[]
  readonly emptyFoldersGone: readonly string[]
}

const asRef = (entry: Entry | undefined): TreeRef | null => (entry?.type === 'folder' ? entry.ref : null)

function isSame(a: Entry, b: Entry | undefined): boolean {
  if (a.type === 'folder') return b?.type === 'folder' && sameRef(a.ref, b.ref)
  return b !== undefined && b.type !== 'folder' && sameContent(a, b)
}

function differingNames(old: Folder, now: Folder): string[] {
  const names: string[] = []
  let stillThere = 0
  for (const [name, entry] of old.entries) {
    const other = now.entries.get(name)
    if (other) stillThere++
    if (!isSame(entry, other)) names.push(name)
  }
  if (stillThere < now.entries.size) for (const name of now.entries.keys()) if (!old.entries.has(name)) names.push(name)
  return names.toSorted()
}

/** Compares two trees without opening identical folders. `top` prefixes the paths. */
export function diffTrees(reader: ObjectReader, from: TreeRef, to: TreeRef | null, top = ''): TreeDiff {
  const files: FileChange[] = []
  const newlyLeftOut: LeftOutPath[] = []
  const formerlyLeftOut: LeftOutPath[] = []
  const arrivedLeftOut: LeftOutPath[] = []
  const changedWhileWaiting: LeftOutPath[] = []
  const emptyFoldersGone: string[] = []

  function compare(beforeRef: TreeRef | null, afterRef: TreeRef | null, at: string): void {
    if (beforeRef && afterRef && sameRef(beforeRef, afterRef)) return
    const old = beforeRef ? folderToCompare(reader, beforeRef) : EMPTY_FOLDER
    const now = afterRef ? folderToCompare(reader, afterRef) : EMPTY_FOLDER
    if (!afterRef && old.entries.size === 0) emptyFoldersGone.push(at)
    for (const [name, details] of old.leftOut) {
      const later = now.leftOut.get(name)
      if (!later) formerlyLeftOut.push([childPath(at, name), details])
      else if (details.seen && later.seen && !sameSeen(details.seen, later.seen))
        changedWhileWaiting.push([childPath(at, name), details])
    }
    for (const [name, details] of now.leftOut)
      if (!old.leftOut.has(name) && !old.entries.has(name)) arrivedLeftOut.push([childPath(at, name), details])
    for (const name of differingNames(old, now)) {
      const path = childPath(at, name)
      const leftOut = now.leftOut.get(name)
      if (leftOut) {
        newlyLeftOut.push([path, leftOut])
        continue
      }
      const [oldEntry, newEntry] = [old.entries.get(name), now.entries.get(name)]
      const [before, after] = [asFile(oldEntry), asFile(newEntry)]
      if (!sameFile(before, after)) files.push({ path, before, after })
      if (asRef(oldEntry) ?? asRef(newEntry)) compare(asRef(oldEntry), asRef(newEntry), path)
    }
  }

  compare(from, to, top)
  return { files, newlyLeftOut, formerlyLeftOut, arrivedLeftOut, changedWhileWaiting, emptyFoldersGone }
}

// A scan has both versions of each changed folder in memory, so its save compares them without parsing either. The
// cache lasts as long as that save's writer. A restore's planner does not use it.

const scannedFolders = new WeakMap<ObjectReader, Map<string, Folder>>()

export function cacheForDiff(reader: ObjectReader, folder: Folder & { readonly ref: TreeRef }): void {
  const folders = scannedFolders.get(reader) ?? new Map<string, Folder>()
  scannedFolders.set(reader, folders.set(keyOf(folder.ref), folder))
}

function folderToCompare(reader: ObjectReader, ref: TreeRef): Folder {
  return scannedFolders.get(reader)?.get(keyOf(ref)) ?? readFolder(reader, ref)
}
