import { orNull } from '../../base/files/paths.ts'
import type { Pacer } from '../../base/pacer.ts'
import { diffTrees } from '../../content/diff/tree-diff.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { asFile, lookUp, walkEntries, type FileEntry } from '../../content/store/folder.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import { CHANGE_COLUMNS, parseChange, type ChangeRecord } from '../../content/turns/changes.ts'
import { oidOf, type Writer } from './writer.ts'

/** A file's content from one save until its next version. */
export interface Version {
  /** Null once it has been deleted. */
  readonly entry: FileEntry | null
  readonly sequence: number
  readonly atMs: number
  readonly writer: Writer
}

const ROWS_AT_ONCE = 200

async function allChanges(project: Project, root: Root, pacer: Pacer): Promise<ChangeRecord[]> {
  // The plus keeps SQLite from the indexes on `root_id`, with which it would sort every row for each page.
  const page = project.turns.prepare(
    `SELECT ${CHANGE_COLUMNS} FROM changes WHERE n > ? AND +root_id = ? ORDER BY n LIMIT ${ROWS_AT_ONCE}`,
  )
  const changes: ChangeRecord[] = []
  while (true) {
    const rows = page.all(changes.at(-1)?.n ?? 0, root.id)
    for (const row of rows) changes.push(parseChange(row))
    if (rows.length < ROWS_AT_ONCE) return changes
    if (pacer.due) await pacer.pause()
  }
}

type VersionsByPath = ReadonlyMap<string, readonly Version[]>

interface Remembered {
  readonly snapshots: readonly Snapshot[]
  readonly stamp: string
  readonly found: VersionsByPath
  readonly timer: NodeJS.Timeout
}

/** The last result is kept this long, for the next keystroke in a search box. */
const REMEMBERED_MS = 30_000
const remembered = new WeakMap<Root, Remembered>()

/** Every version of every file, by path and oldest first. */
export async function allVersions(project: Project, root: Root, pacer: Pacer): Promise<VersionsByPath> {
  const snapshots = project.store.snapshots()
  // The first counts this connection's writes, and the second changes with those of any other.
  const writes = project.turns.prepare('SELECT total_changes(), data_version FROM pragma_data_version').get()
  const [stamp, last] = [JSON.stringify(writes), remembered.get(root)]
  const isCurrent = last?.snapshots === snapshots && last.stamp === stamp
  const found = isCurrent ? last.found : await readVersions(project, root, pacer)
  clearTimeout(remembered.get(root)?.timer)
  const timer = setTimeout(() => remembered.delete(root), REMEMBERED_MS).unref()
  remembered.set(root, { snapshots, stamp, found, timer })
  return found
}

/** Recorded changes outlive their snapshots, and some snapshots have none, so both are read. */
async function readVersions(project: Project, root: Root, pacer: Pacer): Promise<VersionsByPath> {
  const snapshots = root.snapshots()
  const { objects } = project.store
  const byPath = new Map<string, Version[]>()
  const note = (path: string, version: Version): void => {
    const versions = byPath.get(path)
    if (oidOf(versions?.at(-1)?.entry) === oidOf(version.entry)) return
    if (versions) versions.push(version)
    else byPath.set(path, [version])
  }
  const changes = await allChanges(project, root, pacer)
  const recorded = Map.groupBy(changes, ({ sequence }) => sequence)
  const numbers = new Set(changes.map(({ n }) => n))
  // A hole in the numbers shows that an expired turn may have taken some of a save's changes with it.
  const hasNeighbours = ({ n }: ChangeRecord): boolean => numbers.has(n - 1) && numbers.has(n + 1)
  const bySequence = new Map(snapshots.map((snapshot) => [snapshot.record.sequence, snapshot]))
  const touched = new Set<string>()
  let previous: Snapshot | undefined

  /** The files that may differ from what has been noted. */
  function* unrecorded({ tree }: Snapshot): Generator<readonly [string, FileEntry | null]> {
    if (previous) for (const { path, after } of diffTrees(objects, previous.tree, tree).files) yield [path, after]
    else for (const [path, entry] of walkEntries(objects, tree)) if (entry.type !== 'folder') yield [path, entry]
    for (const path of touched) {
      const found = lookUp(objects, tree, path)
      if (!found || !('reason' in found)) yield [path, asFile(found)]
    }
  }

  for (const sequence of [...new Set([...recorded.keys(), ...bySequence.keys()])].toSorted((a, b) => a - b)) {
    for (const change of recorded.get(sequence) ?? []) {
      if (pacer.due) await pacer.pause()
      const { path, before, after, at_ms: atMs } = change
      if (oidOf(before) === oidOf(after)) continue
      if (before) note(path, { entry: before, sequence, atMs, writer: null })
      note(path, { entry: after, sequence, atMs, writer: { kind: change.kind, turn: change.turn } })
      touched.add(path)
    }
    const snapshot = bySequence.get(sequence)
    if (!snapshot) continue
    // A save's changes are all that differs from the snapshot just before it, and are quicker to read than its tree.
    const isRecorded =
      recorded.get(sequence)?.every(hasNeighbours) &&
      previous?.record.sequence === sequence - 1 &&
      !previous.record.waiting
    if (!isRecorded) {
      const [files, atMs] = [unrecorded(snapshot), Date.parse(snapshot.metadata.timestamp)]
      // One damaged snapshot must not hide the others.
      let next = orNull(() => files.next())
      for (; next && !next.done; next = orNull(() => files.next())) {
        note(next.value[0], { entry: next.value[1], sequence, atMs, writer: null })
        if (pacer.due) await pacer.pause()
      }
      if (!next) continue
    }
    previous = snapshot
    touched.clear()
  }
  return byPath
}
