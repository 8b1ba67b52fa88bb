import { readSync } from 'node:fs'
import type { ObjectType } from './objects.ts'

// The encoding of one object inside a git pack.
const TYPE_CODES = { commit: 1, tree: 2, blob: 3, tag: 4 } as const
const TYPES_BY_CODE: Readonly<Record<number, ObjectType>> = { 1: 'commit', 2: 'tree', 3: 'blob', 4: 'tag' }
const DELTA_BY_DISTANCE = 6
const DELTA_BY_ID = 7

export const PACK_HEADER_BYTES = 12
export const PACK_TRAILER_BYTES = 20
/** Room for the longest size and the longest reference to a base. */
export const ENTRY_HEADER_MAX_BYTES = 32

export type EntryHeader = { readonly sizeBytes: number; readonly headerBytes: number } & (
  | { readonly type: ObjectType }
  | { readonly type: 'delta'; readonly base: number | Buffer }
)

export function encodeEntryHeader(type: ObjectType, sizeBytes: number): Buffer {
  const bytes: number[] = []
  let byte = (TYPE_CODES[type] << 4) | (sizeBytes % 16)
  for (let rest = Math.floor(sizeBytes / 16); rest > 0; rest = Math.floor(rest / 128)) {
    bytes.push(byte | 0x80)
    byte = rest % 128
  }
  return Buffer.from([...bytes, byte])
}

/** A delta's `base` is a distance back in the pack, or an object id. */
export function decodeEntryHeader(bytes: Buffer): EntryHeader {
  let at = 0
  let byte = bytes.readUInt8(at++)
  const code = (byte >> 4) & 7
  let sizeBytes = byte & 15
  for (let scale = 16; byte & 0x80; scale *= 128) {
    byte = bytes.readUInt8(at++)
    sizeBytes += (byte & 0x7f) * scale
  }
  if (code === DELTA_BY_ID) return { type: 'delta', base: bytes.subarray(at, at + 20), sizeBytes, headerBytes: at + 20 }
  if (code === DELTA_BY_DISTANCE) {
    let distance = -1
    do {
      byte = bytes.readUInt8(at++)
      distance = (distance + 1) * 128 + (byte & 0x7f)
    } while (byte & 0x80)
    return { type: 'delta', base: distance, sizeBytes, headerBytes: at }
  }
  const type = TYPES_BY_CODE[code]
  if (!type) throw new Error(`unknown object type ${code}`)
  return { type, sizeBytes, headerBytes: at }
}

function readDeltaSize(delta: Buffer, from: number): { sizeBytes: number; next: number } {
  let sizeBytes = 0
  for (let at = from, scale = 1; ; scale *= 128) {
    const byte = delta.readUInt8(at++)
    sizeBytes += (byte & 0x7f) * scale
    if (!(byte & 0x80)) return { sizeBytes, next: at }
  }
}

export function deltaResult(delta: Buffer): { sizeBytes: number; next: number } {
  return readDeltaSize(delta, readDeltaSize(delta, 0).next)
}

/** Belay writes no deltas itself; git makes them when it compacts the store. */
export function applyDelta(base: Buffer, delta: Buffer): Buffer {
  const { sizeBytes, next } = deltaResult(delta)
  const result = Buffer.alloc(sizeBytes)
  let at = next
  const readSparse = (presentBits: number, count: number): number => {
    let value = 0
    for (let index = 0; index < count; index++) {
      if (presentBits & (1 << index)) value += delta.readUInt8(at++) * 256 ** index
    }
    return value
  }
  for (let written = 0; at < delta.length;) {
    const instruction = delta.readUInt8(at++)
    if (instruction & 0x80) {
      const from = readSparse(instruction, 4)
      written += base.copy(result, written, from, from + (readSparse(instruction >> 4, 3) || 0x10000))
    } else {
      written += delta.copy(result, written, at, at + instruction)
      at += instruction
    }
  }
  return result
}

export function readRange(descriptor: number, start: number, end: number): Buffer {
  return readInto(Buffer.allocUnsafe(end - start), descriptor, start)
}

export function readInto(bytes: Buffer, descriptor: number, start: number): Buffer {
  for (let filled = 0; filled < bytes.length;) {
    const count = readSync(descriptor, bytes, filled, bytes.length - filled, start + filled)
    if (count === 0) throw new Error('a pack is cut short')
    filled += count
  }
  return bytes
}
