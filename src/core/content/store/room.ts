import { statfsSync } from 'node:fs'

const MB = 1024 * 1024

/** What large content leaves free, for the user's own work and for saves of small files. */
const RESERVE = { shareOfDisk: 0.1, mostBytes: 5120 * MB }
/** A restore cannot start until what it will overwrite is saved, so its save may use most of the reserve. */
const RESTORE_RESERVE = { shareOfDisk: 0.01, mostBytes: 256 * MB }

/** The bytes that large content may still take on the store's disk. At 0 or less, it must wait. */
export function roomForLargeData(store: { readonly folder: string }, { isForRestore = false } = {}): number {
  const { blocks, bavail, bsize } = statfsSync(store.folder)
  // Some network and FUSE file systems report no size at all.
  if (blocks === 0) return Infinity
  const { shareOfDisk, mostBytes } = isForRestore ? RESTORE_RESERVE : RESERVE
  return bavail * bsize - Math.ceil(Math.min(blocks * bsize * shareOfDisk, mostBytes))
}

export function freeBytes(store: { readonly folder: string }): number {
  const { blocks, bavail, bsize } = statfsSync(store.folder)
  return blocks === 0 ? Infinity : bavail * bsize
}
