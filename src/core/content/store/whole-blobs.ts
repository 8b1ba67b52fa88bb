import { systemCode } from '../../../shared/errors.ts'
import { replaceFile } from '../../base/files/durable.ts'
import { readSmallFile } from '../../base/files/paths.ts'
import { LARGE_OBJECT_BYTES, type Oid } from './objects.ts'
import type { PackReader } from './pack-reader.ts'

// Format 1 stored a large file as one blob. Such content keeps that id, or it would look changed after the upgrade.

export const WHOLE_BLOBS_FILE = 'whole-blobs'

/** The size of each large blob, by its id. */
export type WholeBlobs = ReadonlyMap<Oid, number>

/** Deflate shrinks nothing by more than 1,032 to 1. */
const LEAST_STORED_BYTES = LARGE_OBJECT_BYTES / 1100

export function findWholeBlobs(packs: readonly PackReader[]): WholeBlobs {
  const found = new Map<Oid, number>()
  for (const pack of packs) {
    for (let position = 0; position < pack.index.count; position++) {
      try {
        const offset = pack.index.offsetAt(position)
        const sizeBytes = pack.storedBytes(offset) < LEAST_STORED_BYTES ? 0 : pack.sizeOf(offset)
        if (sizeBytes > LARGE_OBJECT_BYTES) found.set(pack.index.oidAt(position), sizeBytes)
      } catch (error) {
        // A damaged entry must not stop every save. A failed read of the disk is tried again by the next one.
        if (systemCode(error)) throw error
      }
    }
  }
  return found
}

/** Null if the list is missing or damaged. */
export function readWholeBlobs(file: string): WholeBlobs | null {
  const lines = readSmallFile(file, Infinity)?.toString().split('\n')
  if (lines?.pop() !== '' || !lines.every((line) => /^[0-9a-f]{40} \d+$/.test(line))) return null
  return new Map(lines.map((line) => [line.slice(0, 40), Number(line.slice(41))]))
}

export function writeWholeBlobs(file: string, blobs: WholeBlobs): void {
  replaceFile(file, Array.from(blobs, ([oid, sizeBytes]) => `${oid} ${sizeBytes}\n`).join(''), { mode: 0o644 })
}
