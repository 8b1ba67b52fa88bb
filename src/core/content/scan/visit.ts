import { cacheForDiff } from '../diff/tree-diff.ts'
import { sameSeen, writeFolder, type LeftOut } from '../store/folder.ts'
import type { PackWriter } from '../store/pack-writer.ts'
import { restsOnMarker } from './generated.ts'
import type { ScannedEntry, ScannedFolder, Waiting } from './scanned.ts'
import type { Place } from './selection.ts'
import type { Suspects } from './suspects.ts'

export type Finding = ScannedEntry | LeftOut | null

/** The state of a scan inside one folder. */
export interface Visit {
  readonly place: Place
  readonly earlier: ScannedFolder | undefined
  readonly rulesKey: string
  /** Undefined if every entry must be looked at. */
  readonly suspects: Suspects | undefined
  readonly volatile: string[]
  readonly entries: Map<string, ScannedEntry>
  readonly leftOut: Map<string, LeftOut>
  readonly waiting: Map<string, Waiting>
}

/** Shared, since nearly every folder has none. */
const NO_NAMES: readonly string[] = []
const NOTHING: ReadonlyMap<string, never> = new Map<string, never>()

/** Whether to check an entry even without an event. A left-out folder is not watched, but may stop being left out. */
function isVolatile(place: Place, name: string, finding: NonNullable<Finding>): boolean {
  if ('type' in finding) return finding.type === 'folder' && finding.content.volatile.length > 0
  if (finding.reason === 'generated') return finding.folder && restsOnMarker(name, place.names)
  return ['large_ignored_folder', 'unreadable'].includes(finding.reason)
}

export function record({ place, entries, leftOut, volatile }: Visit, name: string, finding: Finding): void {
  if (!finding) return
  if (isVolatile(place, name, finding)) volatile.push(name)
  if ('type' in finding) entries.set(name, finding)
  else leftOut.set(name, finding)
}

function sameFindings(earlier: ScannedFolder, { entries, leftOut }: Visit): boolean {
  if (earlier.entries.size !== entries.size || earlier.leftOut.size !== leftOut.size) return false
  for (const [name, entry] of entries) if (earlier.entries.get(name) !== entry) return false
  for (const [name, { reason, folder, seen }] of leftOut) {
    const before = earlier.leftOut.get(name)
    if (before?.reason !== reason || before.folder !== folder || !sameSeen(before.seen, seen)) return false
  }
  return true
}

function sameWaiting(earlier: ScannedFolder, { waiting }: Visit): boolean {
  if (earlier.waiting.size !== waiting.size) return false
  return waiting.entries().every(([name, { bytes, seen }]) => {
    const before = earlier.waiting.get(name)
    return before?.bytes === bytes && sameSeen(before.seen, seen)
  })
}

function totalsOf({ entries, leftOut, waiting }: Visit) {
  const totals = {
    filesTotal: 0,
    leftOutTotal: leftOut.size,
    bytesTotal: 0,
    waitingTotal: waiting.size,
    waitingBytes: 0,
  }
  for (const [name, { bytes }] of waiting) {
    totals.waitingBytes += bytes
    totals.bytesTotal += bytes
    const copy = entries.get(name)
    if (copy && copy.type !== 'folder') totals.bytesTotal -= Math.min(bytes, copy.size)
  }
  for (const entry of entries.values()) {
    if (entry.type === 'folder') {
      totals.filesTotal += entry.content.filesTotal
      totals.leftOutTotal += entry.content.leftOutTotal
      totals.bytesTotal += entry.content.bytesTotal
      totals.waitingTotal += entry.content.waitingTotal
      totals.waitingBytes += entry.content.waitingBytes
    } else {
      totals.filesTotal++
      totals.bytesTotal += entry.size
    }
  }
  return totals
}

/** Writes the folder's tree. If nothing in it has changed, the result is the earlier scan's own object. */
export function concludeVisit(visit: Visit, objects: PackWriter, earlierIsStored: boolean): ScannedFolder {
  const { earlier, rulesKey, entries, leftOut, waiting, volatile } = visit
  const isSame = earlier && earlierIsStored && sameFindings(earlier, visit)
  if (
    isSame &&
    earlier.rulesKey === rulesKey &&
    earlier.volatile.length === volatile.length &&
    sameWaiting(earlier, visit)
  )
    return earlier
  const found = {
    entries,
    leftOut: leftOut.size > 0 ? leftOut : NOTHING,
    waiting: waiting.size > 0 ? waiting : NOTHING,
    ref: isSame ? earlier.ref : writeFolder(objects, visit),
    rulesKey,
    volatile: volatile.length > 0 ? volatile : NO_NAMES,
    ...totalsOf(visit),
  }
  cacheForDiff(objects, found)
  if (earlier && earlierIsStored) cacheForDiff(objects, earlier)
  return found
}
