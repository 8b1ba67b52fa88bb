import { childPath } from '../../base/files/paths.ts'
import type { FileEntry, Folder, FolderEntry, Seen, TreeRef } from '../store/folder.ts'
import type { FileStats } from './listing.ts'

/** Which of the pattern lists match a path, as bits. Matching is slow, so a scan keeps the answer. */
export const MATCHED = { gitignore: 1, exclude: 2, include: 4 } as const

/** A file's stored content, with what tells whether the file has changed since. */
export interface FileCopy extends Pick<FileEntry, 'type' | 'oid' | 'mode'> {
  readonly size: number
  readonly mtimeMs: number
  /** NaN, which equals nothing, when the next scan must read the file again. */
  readonly ctimeMs: number
  readonly ino: number
}

export interface ScannedFile extends FileEntry, FileCopy {
  readonly matched: number
}

export interface ScannedSubfolder extends FolderEntry {
  readonly matched: number
  readonly content: ScannedFolder
  /** Set for an ignored folder in which git tracks nothing. While that holds, git's index does not concern it. */
  readonly isUntracked: boolean
}

export type ScannedEntry = ScannedFile | ScannedSubfolder

/** A folder as a scan found it. The next scan uses it to skip every file that has not changed. */
export interface ScannedFolder extends Folder {
  readonly entries: ReadonlyMap<string, ScannedEntry>
  readonly ref: TreeRef
  /** Identifies the patterns behind each entry's `matched`. */
  readonly rulesKey: string
  /** Entries to check even without an event: databases, hard links, some left-out paths, and folders with those. */
  readonly volatile: readonly string[]
  readonly filesTotal: number
  readonly leftOutTotal: number
  /** The size of every file below it, saved or waiting. */
  readonly bytesTotal: number
  /** Files whose latest bytes the scan left for the backlog. A database stands for its companions too. */
  readonly waiting: ReadonlyMap<string, Waiting>
  readonly waitingTotal: number
  readonly waitingBytes: number
}

export interface Waiting {
  /** How much there is to read. */
  readonly bytes: number
  readonly ignored: boolean
  readonly seen: Seen
}

export const seenOf = ({ size, mtimeMs, ino }: Pick<FileStats, 'size' | 'mtimeMs' | 'ino'>): Seen => [
  size,
  mtimeMs,
  ino,
]

export interface WaitingFile extends Omit<Waiting, 'seen'> {
  readonly path: string
  readonly name: string
  readonly folder: ScannedFolder
  readonly hasEarlierCopy: boolean
}

export function* waitingFiles(folder: ScannedFolder | undefined, at = ''): Generator<WaitingFile> {
  if (!folder || folder.waitingTotal === 0) return
  for (const [name, { bytes, ignored }] of folder.waiting)
    yield { path: childPath(at, name), name, folder, bytes, ignored, hasEarlierCopy: folder.entries.has(name) }
  if (folder.waitingTotal === folder.waiting.size) return
  for (const [name, entry] of folder.entries)
    if (entry.type === 'folder') yield* waitingFiles(entry.content, childPath(at, name))
}

export function scannedFolderAt(top: ScannedFolder | undefined, path: string): ScannedFolder | undefined {
  return (path === '' ? [] : path.split('/')).reduce((folder, name) => {
    const entry = folder?.entries.get(name)
    return entry?.type === 'folder' ? entry.content : undefined
  }, top)
}

export function scannedFile(folder: ScannedFolder | undefined, name: string): ScannedFile | undefined {
  const entry = folder?.entries.get(name)
  return entry?.type === 'folder' ? undefined : entry
}

export function modeOf(stats: FileStats): number {
  return stats.isSymbolicLink() ? 0o777 : stats.mode & 0o7777
}

export function isUnchanged(known: FileCopy, stats: FileStats): boolean {
  return (
    known.ctimeMs === stats.ctimeMs &&
    known.mtimeMs === stats.mtimeMs &&
    known.size === stats.size &&
    known.ino === stats.ino &&
    known.mode === modeOf(stats) &&
    (known.type === 'symlink') === stats.isSymbolicLink()
  )
}

/** The same scan, except that the next one reads these files whatever their times say. */
export function distrust(folder: ScannedFolder, path: readonly string[]): ScannedFolder {
  const [name = '', ...rest] = path
  const entry = folder.entries.get(name)
  if (!entry) return folder
  const doubted =
    entry.type === 'folder' ? { ...entry, content: distrust(entry.content, rest) } : { ...entry, ctimeMs: NaN }
  return { ...folder, entries: new Map(folder.entries).set(name, doubted), volatile: [...folder.volatile, name] }
}
