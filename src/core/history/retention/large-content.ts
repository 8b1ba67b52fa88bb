import { databaseOf } from '../../base/files/databases.ts'
import { childPath } from '../../base/files/paths.ts'
import type { Pacer } from '../../base/pacer.ts'
import {
  keyOf,
  readFolder,
  walkEntries,
  type FileEntry,
  type Folder,
  type TreeRef,
} from '../../content/store/folder.ts'
import type { ObjectDatabase } from '../../content/store/object-database.ts'
import { LARGE_OBJECT_BYTES, type Oid } from '../../content/store/objects.ts'
import { gitIdOf, isInPieces, readPieces } from '../../content/store/pieces.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'

// Large content is a file over LARGE_OBJECT_BYTES, or an ignored file in an ignored folder over these limits.
const BIG_FOLDER = { files: 1000, bytes: 50 * 1024 * 1024 }

/** What holds a version, from the weakest claim to the strongest. */
export const CLAIM = { autosave: 0, checkpoint: 1, needed: 2 } as const
export type Claim = (typeof CLAIM)[keyof typeof CLAIM]

/** A file, or a database with its companions, which are of use only together. */
export interface Unit {
  readonly name: string
  readonly files: readonly (readonly [name: string, entry: FileEntry])[]
}

/** One version of a unit of large content, which a newer copy has replaced. */
export interface OldVersion {
  readonly rootId: string
  readonly path: string
  readonly oids: readonly Oid[]
  /** The sequence of the newest snapshot that holds it. */
  readonly sequence: number
  claim: Claim
}

export interface LargeContent {
  /** The ids of the newest copy of each path, whether or not the path still exists. */
  readonly newest: Oid[]
  readonly old: OldVersion[]
}

type Place = 'tracked' | 'outermost_ignored' | 'inside_ignored'

/** One state of a folder, and what holds it. */
interface Held {
  readonly ref: TreeRef
  readonly sequence: number
  readonly claim: Claim
  readonly isBig: boolean
}

export function unitsOf({ entries }: Folder): Unit[] {
  const units = new Map<string, [string, FileEntry][]>()
  for (const [name, entry] of entries) {
    if (entry.type === 'folder') continue
    const database = databaseOf(name)
    const owner = database !== null && entries.get(database)?.type === 'file' ? database : name
    units.set(owner, [...(units.get(owner) ?? []), [name, entry]])
  }
  return Array.from(units, ([name, files]) => ({ name, files }))
}

export const oidsOf = ({ files }: Unit): Oid[] => files.map(([, { oid }]) => oid)

/** Every git object that a file's content takes. */
export function objectsBehind(objects: ObjectDatabase, oid: Oid): Oid[] {
  return isInPieces(oid) ? [gitIdOf(oid), ...readPieces(objects, oid).map((piece) => piece.oid)] : [oid]
}

/** Finds the large content of one root's snapshots, which come newest first. */
export async function findLargeContent(
  objects: ObjectDatabase,
  snapshots: readonly Snapshot[],
  claimOf: (snapshot: Snapshot) => Claim,
  pacer: Pacer,
): Promise<LargeContent> {
  const found: LargeContent = { newest: [], old: [] }
  const rootId = snapshots[0]?.record.root_id ?? ''

  function isBigFolder(ref: TreeRef): boolean {
    let [files, bytes] = [0, 0]
    for (const [, entry] of walkEntries(objects, ref)) {
      if (entry.type === 'folder') continue
      bytes += objects.sizeOf(entry.oid)
      if (++files > BIG_FOLDER.files || bytes > BIG_FOLDER.bytes) return true
    }
    return false
  }

  /** Goes through every state of one folder, and then of each subfolder, so that it remembers one folder at a time. */
  async function visit(at: string, states: readonly Held[], place: Place): Promise<void> {
    const subfolders = new Map<string, { states: Held[]; isIgnored: boolean }>()
    // Null for a version that is not large, or is the newest.
    const versions = new Map<string, OldVersion | null>()
    const names = new Set<string>()
    for (const state of distinct(states)) {
      const { sequence, claim } = state
      const isBig = state.isBig || (place === 'outermost_ignored' && isBigFolder(state.ref))
      const folder = readFolder(objects, state.ref)
      for (const [name, entry] of folder.entries) {
        if (entry.type !== 'folder') continue
        const subfolder = subfolders.get(name) ?? { states: [], isIgnored: entry.ignored }
        subfolder.states.push({ ref: entry.ref, sequence, claim, isBig })
        subfolders.set(name, subfolder)
      }
      for (const unit of unitsOf(folder)) {
        if (pacer.due) await pacer.pause()
        const oids = oidsOf(unit)
        const key = `${unit.name}/${oids.join()}`
        const known = versions.get(key)
        if (known && claim > known.claim) known.claim = claim
        if (known !== undefined) continue
        const isLarge = unit.files.some(
          ([, { type, oid, ignored }]) =>
            type === 'file' && ((isBig && ignored) || objects.sizeOf(oid) > LARGE_OBJECT_BYTES),
        )
        const isOld = isLarge && names.has(unit.name)
        const version = isOld ? { rootId, path: childPath(at, unit.name), oids, sequence, claim } : null
        if (version) found.old.push(version)
        else if (isLarge) found.newest.push(...oids)
        versions.set(key, version)
        names.add(unit.name)
      }
      if (pacer.due) await pacer.pause()
    }
    versions.clear()
    for (const [name, subfolder] of subfolders) {
      const ignoredPlace = place === 'tracked' ? 'outermost_ignored' : 'inside_ignored'
      await visit(childPath(at, name), subfolder.states, subfolder.isIgnored ? ignoredPlace : 'tracked')
    }
  }

  const held = (snapshot: Snapshot, ref: TreeRef): Held => ({
    ref,
    sequence: snapshot.record.sequence,
    claim: claimOf(snapshot),
    isBig: false,
  })
  // Bases come last, since one may be older than the snapshots before its own.
  const trees = snapshots.map((snapshot) => held(snapshot, snapshot.tree))
  await visit('', [...trees, ...snapshots.map((snapshot) => held(snapshot, snapshot.base))], 'tracked')
  return found
}

/** Each state once, in its first place and with its strongest claim. */
function distinct(states: readonly Held[]): Held[] {
  const byKey = new Map<string, Held>()
  for (const state of states) {
    const first = byKey.get(keyOf(state.ref)) ?? state
    byKey.set(keyOf(state.ref), state.claim > first.claim ? { ...first, claim: state.claim } : first)
  }
  return [...byKey.values()]
}
