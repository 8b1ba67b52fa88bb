import type { PathWithReason } from '../../../shared/restore.ts'
import { COMPANION_SUFFIXES, databaseOf, isSharedMemoryFile } from '../../base/files/databases.ts'
import { childPath } from '../../base/files/paths.ts'
import { Pacer } from '../../base/pacer.ts'
import { describeLeftOut, isForeign } from '../../content/scan/reasons.ts'
import {
  asFile,
  asFolder,
  EMPTY_FOLDER,
  readFolder,
  sameFile,
  sameRef,
  writeFolder,
} from '../../content/store/folder.ts'
import type { Entry, FileEntry, Folder, FolderEntry, TreeRef } from '../../content/store/folder.ts'
import { EMPTY_BLOB } from '../../content/store/objects.ts'
import { mergeFile, type MergeTools, type Versions } from './merge-file.ts'
import { isStale } from './planner.ts'
import type { Scope } from './scope.ts'
import { WAITING_REASONS } from './warnings.ts'

export interface Merged {
  /** The current tree without the change. The paths in the three lists below are left as they are. */
  readonly tree: TreeRef
  readonly conflicts: readonly PathWithReason[]
  readonly kept: readonly PathWithReason[]
  readonly preserved: readonly PathWithReason[]
}

function each<T, U>({ before, after, now }: Versions<T>, map: (version: T) => U): Versions<U> {
  return { before: map(before), after: map(after), now: map(now) }
}

function sameFolder(a: FolderEntry | null, b: FolderEntry | null): boolean {
  return a && b ? a.mode === b.mode && sameRef(a.ref, b.ref) : a === b
}

function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return sameFile(asFile(a), asFile(b)) && sameFolder(asFolder(a), asFolder(b))
}

/** Whether the change rewrote a file whose new bytes were not read, so that both sides hold the same copy. */
function hidesChange({ before, after }: Versions<Entry | undefined>): boolean {
  const stale = asFile(after)?.stale
  return stale !== undefined && stale !== asFile(before)?.stale
}

/** Takes the change from `before` to `after` out of `now`. It opens only the folders that the change touched. */
export async function mergeTrees(tools: MergeTools, trees: Versions<TreeRef>, scope: Scope): Promise<Merged> {
  const merger = new TreeMerger(tools, scope)
  const folder = await merger.folder(
    '',
    each(trees, (ref) => readFolder(tools.objects, ref)),
  )
  const { conflicts, kept, preserved } = merger
  return { tree: writeFolder(tools.objects, folder), conflicts, kept, preserved }
}

class TreeMerger {
  readonly conflicts: PathWithReason[] = []
  readonly kept: PathWithReason[] = []
  readonly preserved: PathWithReason[] = []
  readonly #tools: MergeTools
  readonly #scope: Scope
  readonly #pacer = new Pacer()

  constructor(tools: MergeTools, scope: Scope) {
    this.#tools = tools
    this.#scope = scope
  }

  async folder(at: string, folders: Versions<Folder>): Promise<Folder> {
    const { before, after, now } = folders
    const entries = new Map(now.entries)
    const put = (name: string, entry: Entry | undefined): unknown =>
      entry ? entries.set(name, entry) : entries.delete(name)
    const databases = new Set<string>()
    for (const name of [...new Set([...before.entries.keys(), ...after.entries.keys()])].toSorted()) {
      if (this.#pacer.due) await this.#pacer.pause()
      const path = childPath(at, name)
      const versions = each(folders, (folder) => folder.entries.get(name))
      // A path that became left out still existed, so the change did not delete it.
      if (after.leftOut.has(name)) continue
      if (sameEntry(versions.before, versions.after) && !hidesChange(versions)) continue
      if (!this.#scope.covers(path) && !this.#scope.reachesInto(path)) continue
      const database = databaseWithCompanions(name, folders)
      if (database !== null) databases.add(database)
      else if (this.#isSaved(at, name, folders)) put(name, await this.#entry(path, versions))
    }
    for (const [name, { reason }] of after.leftOut) {
      const path = childPath(at, name)
      const isThere = now.entries.has(name) || now.leftOut.has(name)
      if (reason === 'waiting' && isThere && !before.leftOut.has(name) && this.#scope.covers(path))
        this.kept.push({ path, reason: WAITING_REASONS.waitedThen })
    }
    for (const database of databases) {
      for (const name of this.#databaseFilesToRewind(at, database, folders)) put(name, before.entries.get(name))
    }
    return { entries, leftOut: now.leftOut }
  }

  /** Whether all three versions of a path were saved. If not, adds the path to `kept` or `preserved`. */
  #isSaved(at: string, name: string, { before, after, now }: Versions<Folder>): boolean {
    const path = childPath(at, name)
    const [then, today] = [before.leftOut.get(name) ?? after.leftOut.get(name), now.leftOut.get(name)]
    if (isStale(name, now) || today?.reason === 'waiting') {
      this.kept.push({ path, reason: WAITING_REASONS.notChanged })
    } else if (isStale(name, before) || isStale(name, after)) {
      this.kept.push({ path, reason: WAITING_REASONS.changeUnknown })
    } else if (then?.reason === 'waiting') {
      this.preserved.push({ path, reason: WAITING_REASONS.waitedThen })
    } else if (then) {
      this.preserved.push({ path, reason: 'It was left out then, so what changed in it is not known' })
    } else if (today) {
      const list = isForeign(today.reason) ? this.preserved : this.kept
      list.push({ path, reason: `It is not saved now, so it is not changed. ${describeLeftOut(today.reason)}` })
    } else return true
    return false
  }

  /** Merges a name as a file and as a folder, since its type may differ between versions. Only one may remain. */
  async #entry(path: string, versions: Versions<Entry | undefined>): Promise<Entry | undefined> {
    const file = await this.#file(path, each(versions, asFile))
    if (file === 'conflict') return versions.now
    const folder = await this.#subfolder(path, each(versions, asFolder))
    if (!file || !folder) return file ?? folder ?? undefined
    const reason = asFolder(versions.now)
      ? 'A folder with later work in it is in its place'
      : 'A file is in the place of this folder'
    this.conflicts.push({ path, reason })
    return versions.now
  }

  async #file(path: string, versions: Versions<FileEntry | null>): Promise<FileEntry | null | 'conflict'> {
    const { before, after, now } = versions
    if (!this.#scope.covers(path) || sameFile(before, after) || sameFile(before, now)) return now
    const spared = now && this.#scope.spares(path)
    if (spared) {
      this.preserved.push({ path, reason: spared })
      return now
    }
    const merged = await mergeFile(this.#tools, versions)
    if (!merged || !('conflict' in merged)) return merged
    this.conflicts.push({ path, reason: merged.conflict })
    return 'conflict'
  }

  async #subfolder(path: string, versions: Versions<FolderEntry | null>): Promise<FolderEntry | null> {
    const { before, after, now } = versions
    const model = now ?? before
    if (!model || sameFolder(before, after)) return now
    const { objects } = this.#tools
    const folders = each(versions, (entry) => (entry ? readFolder(objects, entry.ref) : EMPTY_FOLDER))
    const content = await this.folder(path, folders)
    const isCovered = this.#scope.covers(path)

    if (content.entries.size + content.leftOut.size === 0) {
      const goes = !before && (isCovered || folders.now.entries.size > 0)
      const comesBack = !after && isCovered
      if (goes || (!now && !comesBack)) return null
    }
    const mode = isCovered && before && model.mode === after?.mode ? before.mode : model.mode
    return { ...model, mode, ref: writeFolder(objects, content) }
  }

  /** The files of a SQLite database to rewind: all of them or none, since a WAL fits only its own database. */
  #databaseFilesToRewind(at: string, database: string, folders: Versions<Folder>): string[] {
    const names = [database, ...COMPANION_SUFFIXES.map((suffix) => database + suffix)]
    const [before, after, now] = [folders.before, folders.after, folders.now].map(({ entries }) =>
      names
        .filter((name) => name === database || !isSharedMemoryFile(name))
        // Opening a database makes an empty WAL, which holds no rows.
        .map((name) => asFile(entries.get(name))?.oid ?? (name === database ? 'absent' : EMPTY_BLOB))
        .join(),
    )
    const isUncertain = isStale(database, folders.after) || isStale(database, folders.now)
    if (!isUncertain && (before === after || before === now)) return []
    if (!names.every((name) => this.#isSaved(at, name, folders))) return []
    const path = childPath(at, database)
    const spared = folders.now.entries.has(database) && this.#scope.spares(path)
    if (spared) this.preserved.push({ path, reason: spared })
    else if (now === after) return names
    else this.conflicts.push({ path, reason: 'It has changed since, and a database cannot be merged' })
    return []
  }
}

/** The database that a name is part of, if any version has a WAL or a journal beside it. */
function databaseWithCompanions(name: string, { before, after, now }: Versions<Folder>): string | null {
  const database = databaseOf(name) ?? name
  const found = (wanted: string): Entry[] => [before, after, now].flatMap(({ entries }) => entries.get(wanted) ?? [])
  const main = found(database)
  const companions = COMPANION_SUFFIXES.flatMap((suffix) => found(database + suffix))
  const areFiles = [...main, ...companions].every(({ type }) => type === 'file')
  return main.length > 0 && companions.length > 0 && areFiles ? database : null
}
