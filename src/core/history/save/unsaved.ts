import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { pathsAndBelow } from '../../base/files/path-set.ts'
import { absolutePath, ancestorPaths, lstatOrNull, orNull } from '../../base/files/paths.ts'
import type { Stored } from '../../base/state/state-database.ts'
import type { OpenCommand } from '../../content/project/open-command.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { Patterns } from '../../content/scan/patterns.ts'
import { LEFT_OUT_REASONS, lookUp, type LeftOutReason, type TreeRef } from '../../content/store/folder.ts'
import type { ObjectReader } from '../../content/store/objects.ts'
import { omissionsOf } from '../../content/store/omissions.ts'
import type { Batch } from '../../content/store/store.ts'
import type { UnsavedRecord } from '../loss/record.ts'
import type { Capture } from './capture.ts'

// "Unsaved" paths are left out although nobody chose that and nothing can make them again. Their sizes are kept in
// state.db, not in snapshots, so that a growing file does not make a snapshot each time it is looked at.

const unsavedSchema = z.object({
  path: z.string(),
  reason: z.enum(LEFT_OUT_REASONS),
  folder: z.boolean(),
  /** Null if it cannot be measured. */
  bytes: z.number().nullable(),
  /** The folder was not counted to its end. */
  is_partial: z.boolean(),
  /** Its largest size since the user was last told that it shrank. */
  peak_bytes: z.number(),
  /** Stays the same when the path is moved. */
  identity: z.string().nullable(),
})
export type Unsaved = Stored<typeof unsavedSchema>

const stateOf = (project: Project, root: Root) =>
  project.state.value(`${root.id}/unsaved`, z.object({ paths: z.array(unsavedSchema), others: z.number() }), NONE)

interface UnsavedList {
  /** Largest first. */
  readonly paths: readonly Unsaved[]
  /** How many more there are than can be measured at each save. */
  readonly others: number
}

const NONE: UnsavedList = { paths: [], others: 0 }
const MOST_MEASURED = 200
const UNCHOSEN: ReadonlySet<LeftOutReason> = new Set(['large_file', 'large_ignored_folder', 'unreadable', 'changing'])

type Place = Pick<Unsaved, 'path' | 'reason' | 'folder'>

/** Returns a test of whether `files.exclude` names a path. A tracked or unreadable one keeps its other reason. */
export function excludedByUser(project: Project): (place: Pick<Place, 'path' | 'folder'>) => boolean {
  const patterns = new Patterns(project.settings.values['files.exclude'])
  return ({ path, folder }) => patterns.matches(path, folder)
}

function measure(root: Root, place: Place): Unsaved {
  const stats = orNull(() => lstatOrNull(absolutePath(root.path, place.path)))
  const size = place.folder ? root.folderMeasures.get(place.path) : stats && { bytes: stats.size, isPartial: false }
  return {
    ...place,
    bytes: size?.bytes ?? null,
    is_partial: size?.isPartial ?? false,
    peak_bytes: size?.bytes ?? 0,
    identity: stats && `${stats.ino}:${stats.birthtimeMs}`,
  }
}

/** The unsaved paths of a tree that has just been scanned. It walks no folder. */
export function findUnsaved(project: Project, root: Root, reader: ObjectReader, tree: TreeRef): UnsavedList {
  const places = new Map<string, Place>()
  for (const [path, { reason, folder }] of omissionsOf(reader, tree).leftOut) {
    if (!UNCHOSEN.has(reason)) continue
    // A large folder that is entered for its tracked files has each of its other entries left out singly.
    const outer =
      reason === 'large_ignored_folder'
        ? ancestorPaths(path).find((above) => root.folderMeasures.get(above))
        : undefined
    places.set(outer ?? path, { path: outer ?? path, reason, folder: outer !== undefined || folder })
  }
  if (places.size === 0) return NONE
  const isExcluded = excludedByUser(project)
  const all = [...places.values()].filter((place) => !isExcluded(place))
  const paths = all
    .toSorted((a, b) => Number(a.reason === 'unreadable') - Number(b.reason === 'unreadable'))
    .slice(0, MOST_MEASURED)
    .map((place) => measure(root, place))
    .toSorted((a, b) => b.peak_bytes - a.peak_bytes)
  return { paths, others: all.length - paths.length }
}

/** As of the last save, less what has been excluded since. */
export function unsavedIn(project: Project, root: Root): UnsavedList {
  const { paths, others } = stateOf(project, root).get()
  if (paths.length === 0) return NONE
  const isExcluded = excludedByUser(project)
  return { paths: paths.filter((item) => !isExcluded(item)), others }
}

export interface UnsavedReview {
  /** The paths that were being followed. `lost` has the last word on them. */
  readonly followed: ReadonlySet<string>
  /** Those that are gone, or have lost at least half of their size. */
  readonly lost: readonly Omit<UnsavedRecord, 'holder' | 'back'>[]
}

/** Compares the unsaved paths with those of the save before, and remembers them once this save has been written. */
export async function reviewUnsaved(project: Project, root: Root, batch: Batch, now: Capture): Promise<UnsavedReview> {
  // A save for one command holds paths that the next will leave out again.
  if (now.hasExtra || now.rootMode === null) return { followed: new Set(), lost: [] }
  const state = stateOf(project, root)
  const before = unsavedIn(project, root).paths
  const found = findUnsaved(project, root, batch.objects, now.tree)
  const peaks = new Map<string, number>()
  const lost: UnsavedReview['lost'][number][] = []
  for (const earlier of before) {
    const { path, reason, folder, identity, peak_bytes } = earlier
    const current =
      found.paths.find((item) => item.path === path) ??
      found.paths.find((item) => identity !== null && item.identity === identity)
    const left = current ? exactSize(current) : await sizeNow(root, batch.objects, now.tree, path)
    const known = {
      path,
      reason,
      folder,
      ...(earlier.bytes !== null && { bytes: peak_bytes, is_partial: earlier.is_partial }),
    }
    const hasShrunk = typeof left === 'number' && peak_bytes > 0 && left * 2 <= peak_bytes && reason !== 'changing'
    if (left === 'gone') lost.push(known)
    else if (hasShrunk) lost.push({ ...known, left_bytes: left })
    // While automatic saves are off no loss is recorded, so keep the earlier size for when they resume.
    if (current && (!hasShrunk || project.offSwitch() !== null)) peaks.set(current.path, peak_bytes)
  }
  const paths = found.paths.map((item) => ({
    ...item,
    peak_bytes: Math.max(item.peak_bytes, peaks.get(item.path) ?? 0),
  }))
  const next = { paths, others: found.others }
  if (!isDeepStrictEqual(next, state.get()))
    batch.afterwards(() => {
      if (state.trySet(next)) project.journal.changed()
    })
  return { followed: new Set(before.map(({ path }) => path)), lost }
}

const exactSize = ({ bytes, is_partial }: Unsaved): number | null => (is_partial ? null : bytes)

/** The size of a path that is no longer among the unsaved. Null if that says nothing of a loss. */
async function sizeNow(root: Root, reader: ObjectReader, tree: TreeRef, path: string): Promise<number | 'gone' | null> {
  const found = lookUp(reader, tree, path)
  if (!found) return 'gone'
  if ('reason' in found && found.reason !== 'waiting') return null
  const stats = orNull(() => lstatOrNull(absolutePath(root.path, path)))
  return stats?.isDirectory() ? (await root.folderMeasures.measure(path)).bytes : (stats?.size ?? null)
}

/**
 * Counts the unsaved folders that these finished commands were set to delete from, so that the next save sees what
 * went. After a command that may have reached anywhere, they are counted in the background.
 */
export async function recountUnsaved(project: Project, root: Root, finished: readonly OpenCommand[]): Promise<void> {
  const folders = unsavedIn(project, root).paths.filter(({ folder }) => folder)
  if (folders.length === 0) return
  if (finished.some(({ reaches_further }) => reaches_further)) root.folderMeasures.doubt()
  const named = pathsAndBelow(
    finished.flatMap(({ checkpoint, paths }) => (checkpoint?.only_edits === false ? paths : [])),
  )
  for (const { path } of folders)
    if (named.covers(path) || named.reachesInto(path)) await root.folderMeasures.measure(path)
}
