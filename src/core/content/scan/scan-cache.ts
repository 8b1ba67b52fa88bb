import { mkdirSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { deserialize, serialize } from 'node:v8'
import { crc32 } from 'node:zlib'
import { isoTime } from '../../base/clock.ts'
import { discard, replaceFile } from '../../base/files/durable.ts'
import { distrust, type ScannedEntry, type ScannedFile, type ScannedFolder, type ScannedSubfolder } from './scanned.ts'

interface CachedScan {
  readonly folder: ScannedFolder
  /** The store's packs after the scan. While they all exist, so does every object that the scan refers to. */
  readonly packs: readonly string[]
  /** The damage list's key at the scan. If it has changed, some of the scan's objects may be unreadable. */
  readonly damageKey: string
  /** The size limit and the foreign folders that the scan ran with. */
  readonly policy: string
  readonly indexStamp: string
}

/** Raise it when the shape of a scan changes: a file with another one fails its check, and is ignored. */
const LAYOUT_VERSION = 4

const WORTH_BYTES_PER_FILE = 50

/** A root's last scan, in memory and on disk. Without it, the next scan reads every file. */
export class ScanCache {
  readonly #file: string
  #scan: CachedScan | null | undefined
  #isUrgent = false
  #unwrittenBytes = 0

  constructor(file: string) {
    this.#file = file
  }

  get(): CachedScan | null {
    if (this.#scan === undefined) this.#scan = this.#load()
    return this.#scan
  }

  /** `readBytes` is what the next process would have to read again if this scan is not written. */
  set(scan: CachedScan, readBytes: number): void {
    const earlier = this.#scan
    this.#isUrgent ||=
      !earlier ||
      scan.folder.waitingTotal !== earlier.folder.waitingTotal ||
      scan.damageKey !== earlier.damageKey ||
      earlier.packs.some((name) => !scan.packs.includes(name))
    this.#unwrittenBytes += readBytes
    this.#scan = scan
  }

  /** Makes the next scan read this file, whatever its times say. */
  distrust(path: string): void {
    const scan = this.get()
    if (scan) this.set({ ...scan, folder: distrust(scan.folder, path.split('/')) }, Infinity)
  }

  discard(): void {
    this.#scan = null
    discard(this.#file)
  }

  /** Writes the cache to disk, if that is cheaper than making the next process read the changed files again. */
  persist({ isUrgent = false } = {}): boolean {
    const scan = this.#scan
    const isWorthIt = this.#unwrittenBytes > WORTH_BYTES_PER_FILE * (scan?.folder.filesTotal ?? 0)
    if (!scan || !(isUrgent || this.#isUrgent || isWorthIt)) return false
    try {
      const body = serialize({ ...scan, folder: packScan(scan.folder) })
      const checksum = Buffer.alloc(4)
      checksum.writeUInt32BE(crc32(body, LAYOUT_VERSION))
      mkdirSync(dirname(this.#file), { recursive: true })
      replaceFile(this.#file, Buffer.concat([checksum, body]), { durable: false })
      this.#isUrgent = false
      this.#unwrittenBytes = 0
      return true
    } catch {
      // Ignore a failure: an older cache is still valid for the files that have not changed.
      return false
    }
  }

  #load(): CachedScan | null {
    try {
      const bytes = readFileSync(this.#file)
      const body = bytes.subarray(4)
      if (bytes.readUInt32BE(0) !== crc32(body, LAYOUT_VERSION)) return null
      const packed = deserialize(body) as Omit<CachedScan, 'folder'> & { readonly folder: PackedFolder }
      return { ...packed, folder: unpackScan(packed.folder) }
    } catch {
      return null
    }
  }
}

/** A scanned folder with its files in columns, which load several times faster than an object for each. */
interface PackedFolder extends Omit<ScannedFolder, 'entries'> {
  readonly subfolders: readonly (readonly [name: string, Omit<ScannedSubfolder, 'content'>, PackedFolder])[]
  /** Each file's id and then its name, all joined by `/`. */
  readonly files: string
  readonly numbers: Float64Array
}

const NUMBERS_PER_FILE = 9

export function packScan({ entries, ...folder }: ScannedFolder): PackedFolder {
  const subfolders: PackedFolder['subfolders'][number][] = []
  const files: string[] = []
  const numbers: number[] = []
  for (const [name, entry] of entries) {
    if (entry.type === 'folder') {
      const { content, ...own } = entry
      subfolders.push([name, own, packScan(content)])
    } else {
      const { type, oid, mode, ignored, matched, size, mtimeMs, ctimeMs, ino, stale } = entry
      files.push(oid, name)
      numbers.push(Number(type === 'symlink'), mode, Number(ignored), matched, size, mtimeMs, ctimeMs, ino)
      numbers.push(stale ? Date.parse(stale) : NaN)
    }
  }
  return { ...folder, subfolders, files: files.join('/'), numbers: Float64Array.from(numbers) }
}

export function unpackScan({ subfolders, files, numbers, ...folder }: PackedFolder): ScannedFolder {
  const entries = new Map<string, ScannedEntry>()
  for (const [name, own, packed] of subfolders) entries.set(name, { ...own, content: unpackScan(packed) })
  const words = files.split('/')
  for (let index = 0; index * NUMBERS_PER_FILE < numbers.length; index++) {
    const file = unpackFile(words[2 * index] ?? '', numbers, index * NUMBERS_PER_FILE)
    const staleMs = numbers[(index + 1) * NUMBERS_PER_FILE - 1] ?? NaN
    entries.set(words[2 * index + 1] ?? '', Number.isNaN(staleMs) ? file : { ...file, stale: isoTime(staleMs) })
  }
  return { ...folder, entries }
}

function unpackFile(oid: string, numbers: Float64Array, at: number): ScannedFile {
  return {
    type: numbers[at] === 1 ? 'symlink' : 'file',
    oid,
    mode: numbers[at + 1] ?? NaN,
    ignored: numbers[at + 2] === 1,
    matched: numbers[at + 3] ?? NaN,
    size: numbers[at + 4] ?? NaN,
    mtimeMs: numbers[at + 5] ?? NaN,
    ctimeMs: numbers[at + 6] ?? NaN,
    ino: numbers[at + 7] ?? NaN,
  }
}
