import { closeSync, constants, fstatSync, openSync, readlinkSync, readSync, type Stats } from 'node:fs'
import { setImmediate } from 'node:timers/promises'
import { osPath } from '../../base/files/names.ts'
import { isGone, isPathFault, lstatOrNull } from '../../base/files/paths.ts'
import type { ObjectDatabase } from '../store/object-database.ts'
import { hashObject, LARGE_OBJECT_BYTES, startHash, type ObjectWriter, type Oid } from '../store/objects.ts'
import type { PackWriter } from '../store/pack-writer.ts'
import { cutterFor, isInPieces, LARGEST_PIECE_BYTES, writePieces, type Cutter, type Piece } from '../store/pieces.ts'
import type { Store } from '../store/store.ts'
import type { WholeBlobs } from '../store/whole-blobs.ts'

/** Where a file's content goes. */
export interface BlobSink {
  /** Takes a small file. `body` is overwritten by the next one. */
  readonly add: (body: Buffer) => Oid
  /** Takes a large file that format 1 stored whole. */
  readonly addLarge: (sizeBytes: number, sample: Buffer, parts: Iterable<Buffer>) => Oid | Promise<Oid>
  /** Without it, every large file goes to `addLarge`. */
  readonly large?: LargeSink
}

interface LargeSink {
  /** Takes pieces, and their list. */
  readonly objects: ObjectWriter
  readonly wholeBlobs: () => WholeBlobs
  /** Whether a whole blob need not be stored again. */
  readonly has: (oid: Oid) => boolean
  readonly pause: Pause | undefined
}

/** Awaited about every 2 MB of a large file, with the bytes read since the last call. It may throw to stop the read. */
export type Pause = (readBytes: number) => void | Promise<void>

export interface SinkOptions {
  /** Called with each small file, once it is stored. */
  readonly onBlob?: (oid: Oid, body: Buffer) => void
  readonly pause?: Pause
}

export function sinkInto(writer: PackWriter, { onBlob, pause }: SinkOptions = {}): BlobSink {
  return {
    add: (body) => {
      const oid = writer.add('blob', body)
      onBlob?.(oid, body)
      return oid
    },
    addLarge: (sizeBytes, sample, parts) => writer.addLarge(sizeBytes, sample, parts),
    large: { objects: writer, wholeBlobs: () => writer.wholeBlobs, has: (oid) => writer.has(oid), pause },
  }
}

/** Finds the id that a file has in a store, and keeps nothing. */
export function hashOnly(store: Store | ObjectDatabase, pause: Pause = () => setImmediate()): BlobSink {
  const objects = 'objects' in store ? store.objects : store
  return hashInPieces(() => objects.wholeBlobs, pause)
}

/** Hashes a file in the way that gave `oid`, to see whether it still has that content. */
export function hashLike(oid: Oid): BlobSink {
  return isInPieces(oid)
    ? hashInPieces(
        () => new Map(),
        () => setImmediate(),
      )
    : HASH_ONLY
}

function hashInPieces(wholeBlobs: () => WholeBlobs, pause: Pause): BlobSink {
  return { ...HASH_ONLY, large: { objects: { add: hashObject }, wholeBlobs, has: () => true, pause } }
}

/** Finds the id that git would give a file, and keeps nothing. */
export const HASH_ONLY: BlobSink = {
  add: (body) => hashObject('blob', body),
  addLarge: async (sizeBytes, _sample, parts) => {
    const hash = startHash('blob', sizeBytes)
    for (const part of parts) {
      hash.update(part)
      await setImmediate()
    }
    return hash.digest('hex')
  },
}

export interface ReadFile {
  readonly oid: Oid
  /** As they were when the read began. */
  readonly stats: Stats
  /** False if the file may have changed in a way that `stats` would not show. */
  readonly settled: boolean
  /** The file was rewritten during the read, so the copy may mix two states. */
  readonly torn?: true
}

export type ReadFailure = 'gone' | 'unreadable' | 'changing'
export type ReadOutcome = ReadFile | ReadFailure

const ATTEMPTS = 3
const PART_BYTES = 2 * 1024 * 1024
// If the path has become a link or a pipe since it was listed, do not follow it or hang on it.
// Windows has neither flag, and they count as 0 there: the look that follows the read notices the change.
const OPEN_FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK

/** Tells a fault in reading the project from one in writing the store. */
class SourceFault extends Error {
  readonly outcome: ReadFailure

  constructor(outcome: ReadFailure) {
    super(outcome)
    this.outcome = outcome
  }
}

function fromSource<T>(read: () => T): T {
  try {
    return read()
  } catch (error) {
    if (isGone(error)) throw new SourceFault('gone')
    throw isPathFault(error) ? new SourceFault('unreadable') : error
  }
}

export function sameStats(a: Stats, b: Stats): boolean {
  return a.size === b.size && a.mtimeMs === b.mtimeMs && a.ctimeMs === b.ctimeMs && a.ino === b.ino && a.mode === b.mode
}

/** The resolution of a timestamp, guessed from its value: FAT keeps write times only to 2 s. */
const tickOf = (timeMs: number): number => (timeMs % 1000 === 0 ? 2100 : 25)

/** Whether a file's times can be trusted. A second write within one clock tick would not change them. */
export function isOlderThanOneTick({ mtimeMs, ctimeMs }: Stats, readAtMs: number): boolean {
  return readAtMs - ctimeMs > tickOf(ctimeMs) && Math.abs(readAtMs - mtimeMs) > tickOf(mtimeMs)
}

/**
 * Reads a file or a symlink. A small one that changes meanwhile is read again, and if it never settles the last read is
 * kept. A large one is read again only if it shrinks.
 */
export async function readFile(path: string, sink: BlobSink): Promise<ReadOutcome> {
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    try {
      return await readOnce(path, sink, attempt === ATTEMPTS)
    } catch (error) {
      if (!(error instanceof SourceFault)) throw error
      if (error.outcome !== 'changing') return error.outcome
    }
  }
  return 'changing'
}

interface OpenFile {
  readonly descriptor: number
  readonly stats: Stats
}

function look(path: string): Stats {
  const stats = fromSource(() => lstatOrNull(path))
  if (!stats) throw new SourceFault('gone')
  return stats
}

async function readOnce(path: string, sink: BlobSink, isLastAttempt: boolean): Promise<ReadFile> {
  const readAtMs = Date.now()
  const listed = look(path)
  if (listed.isSymbolicLink()) {
    const target = fromSource(() => readlinkSync(osPath(path), 'buffer'))
    const isSame = sameStats(listed, look(path))
    if (!isSame && !isLastAttempt) throw new SourceFault('changing')
    return { oid: sink.add(target), stats: listed, settled: isSame && isOlderThanOneTick(listed, readAtMs) }
  }
  const descriptor = fromSource(() => openSync(osPath(path), OPEN_FLAGS))
  try {
    const stats = fromSource(() => fstatSync(descriptor))
    if (!stats.isFile()) throw new SourceFault('changing')
    const file = { descriptor, stats }
    const body = stats.size <= LARGE_OBJECT_BYTES ? fill(roomFor(stats.size), descriptor, 0) : null
    const large = body ? null : await readLarge(file, sink)
    const isSame = sameStats(stats, look(path))
    if (body && !isSame && !isLastAttempt) throw new SourceFault('changing')
    const oid = large?.oid ?? sink.add(body ?? Buffer.alloc(0))
    if (isSame) return { oid, stats, settled: isOlderThanOneTick(stats, readAtMs) }
    const isWhole = await stillStartsWith(file, large?.pieces ?? [{ oid, end: stats.size }], sink.large?.pause)
    return { oid, stats, settled: false, ...(!isWhole && { torn: true }) }
  } finally {
    closeSync(descriptor)
  }
}

async function readLarge(file: OpenFile, sink: BlobSink): Promise<{ oid: Oid; pieces: readonly Piece[] }> {
  const { size } = file.stats
  const whole = (oid: Oid): { oid: Oid; pieces: Piece[] } => ({ oid, pieces: [{ oid, end: size }] })
  const storeWhole = async (): Promise<Oid> =>
    sink.addLarge(size, fill(Buffer.allocUnsafe(PART_BYTES), file.descriptor, 0), readParts(file))
  if (!sink.large) return whole(await storeWhole())
  const { objects, wholeBlobs, has, pause } = sink.large
  if ([...wholeBlobs().values()].includes(size)) {
    const oid = await hashRange(file, 0, size, Buffer.allocUnsafeSlow(PART_BYTES), pause)
    if (wholeBlobs().has(oid) && (has(oid) || (await storeWhole()) === oid)) return whole(oid)
  }
  const pieces = await cutIntoPieces(file, objects, pause)
  return { oid: writePieces(objects, pieces), pieces }
}

async function cutIntoPieces({ descriptor, stats }: OpenFile, objects: ObjectWriter, pause?: Pause): Promise<Piece[]> {
  const pieces: Piece[] = []
  // Not the shared buffer, since another file may be read during a pause.
  const room = Buffer.allocUnsafeSlow(PART_BYTES + LARGEST_PIECE_BYTES)
  let rest = room.subarray(0, 0)
  let cut: Cutter | undefined
  for (let readTo = 0; readTo < stats.size;) {
    const kept = rest.copy(room)
    const count = Math.min(PART_BYTES, stats.size - readTo)
    fill(room.subarray(kept, kept + count), descriptor, readTo)
    readTo += count
    rest = room.subarray(0, kept + count)
    cut ??= cutterFor(rest)
    while (rest.length >= (readTo < stats.size ? LARGEST_PIECE_BYTES : 1)) {
      const piece = rest.subarray(0, cut(rest))
      rest = rest.subarray(piece.length)
      pieces.push({ oid: objects.add('blob', piece), end: readTo - rest.length })
    }
    await pause?.(count)
  }
  return pieces
}

/** Whether a file that changed during its read was only appended to or renamed. Growth alone does not prove that. */
async function stillStartsWith(file: OpenFile, pieces: readonly Piece[], pause?: Pause): Promise<boolean> {
  const now = fromSource(() => fstatSync(file.descriptor))
  if (now.size <= file.stats.size && now.mtimeMs !== file.stats.mtimeMs) return false
  const room = Buffer.allocUnsafeSlow(PART_BYTES)
  try {
    let start = 0
    for (const { oid, end } of pieces) {
      if ((await hashRange(file, start, end, room, pause)) !== oid) return false
      start = end
    }
    return true
  } catch (error) {
    if (error instanceof SourceFault) return false
    throw error
  }
}

/** The blob id of a part of a file. It is no progress towards storing the file, so the pauses report no bytes. */
async function hashRange(file: OpenFile, start: number, end: number, room: Buffer, pause?: Pause): Promise<Oid> {
  const hash = startHash('blob', end - start)
  for (let at = start; at < end;) {
    const part = fill(room.subarray(0, Math.min(end - at, PART_BYTES - (at % PART_BYTES))), file.descriptor, at)
    hash.update(part)
    at += part.length
    if (at % PART_BYTES === 0) await pause?.(0)
  }
  return hash.digest('hex')
}

function* readParts({ descriptor, stats }: OpenFile): Generator<Buffer> {
  for (let at = 0; at < stats.size; at += PART_BYTES) {
    yield fill(Buffer.allocUnsafe(Math.min(PART_BYTES, stats.size - at)), descriptor, at)
  }
}

let reused: WeakRef<Buffer> | undefined

/** A buffer that is reused for each file, since allocating costs more than reading. It is freed when scans stop. */
function roomFor(sizeBytes: number): Buffer {
  const known = reused?.deref()
  if (known && known.length >= sizeBytes) return known.subarray(0, sizeBytes)
  const larger = Buffer.allocUnsafeSlow(2 * sizeBytes)
  reused = new WeakRef(larger)
  return larger.subarray(0, sizeBytes)
}

function fill(piece: Buffer, descriptor: number, start: number): Buffer {
  const { length } = piece
  for (let filled = 0; filled < length;) {
    const count = fromSource(() => readSync(descriptor, piece, filled, length - filled, start + filled))
    if (count === 0) throw new SourceFault('changing')
    filled += count
  }
  return piece
}
