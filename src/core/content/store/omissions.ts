import { childPath } from '../../base/files/paths.ts'
import { NOTES_FILE, subfolderNotesName, type LeftOut, type Notes, type TreeRef } from './folder.ts'
import { readTree } from './git-objects.ts'
import { LruCache } from './lru-cache.ts'
import type { ObjectReader } from './objects.ts'
import { originalName } from './stored-names.ts'

/** What a tree does not hold as it was on disk. */
interface Omissions {
  /** All but the files that wait, of which there may be very many. */
  readonly leftOut: readonly (readonly [path: string, details: LeftOut])[]
  readonly stale: readonly (readonly [path: string, writtenAt: string])[]
}

const omissions = new LruCache<Omissions>(100_000, ({ leftOut, stale }) => leftOut.length + stale.length + 5)

/** Reads only the notes, and remembers the answer for each folder, so it is cheap to ask after every save. */
export function omissionsOf(reader: ObjectReader, { notes }: Pick<TreeRef, 'notes'>): Omissions {
  if (!notes) return { leftOut: [], stale: [] }
  const known = omissions.get(notes)
  if (known) return known
  const parts = readTree(reader, notes).map(({ name, oid }): Omissions => {
    if (name === NOTES_FILE) {
      const { left_out, stale = [] } = JSON.parse(reader.read(oid).body.toString()) as Notes
      return { leftOut: left_out.filter(([, { reason }]) => reason !== 'waiting'), stale }
    }
    const folder = originalName(name.slice(subfolderNotesName('').length))
    const { leftOut, stale } = omissionsOf(reader, { notes: oid })
    return {
      leftOut: leftOut.map(([path, details]) => [childPath(folder, path), details]),
      stale: stale.map(([path, writtenAt]) => [childPath(folder, path), writtenAt]),
    }
  })
  return omissions.add(notes, {
    leftOut: parts.flatMap(({ leftOut }) => leftOut),
    stale: parts.flatMap(({ stale }) => stale),
  })
}
