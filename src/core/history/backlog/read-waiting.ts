import { setTimeout as sleep } from 'node:timers/promises'
import { looksLikeDatabase } from '../../base/files/databases.ts'
import { absolutePath, isPathFault, lstatOrNull } from '../../base/files/paths.ts'
import { Pacer } from '../../base/pacer.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { isSource, Room } from '../../content/scan/allowance.ts'
import type { Occasion } from '../../content/scan/churn.ts'
import type { FileStats } from '../../content/scan/listing.ts'
import {
  BrokenOff,
  copyFrom,
  fitsInStore,
  isCurrent,
  isSettled,
  MEMBERS,
  readCopy,
  type Copy,
  type CopyOutcome,
} from '../../content/scan/read-copy.ts'
import type { MemberSuffix } from '../../content/scan/read-database.ts'
import { sinkInto } from '../../content/scan/read-file.ts'
import { scannedFile, type WaitingFile } from '../../content/scan/scanned.ts'
import { LARGE_OBJECT_BYTES } from '../../content/store/objects.ts'
import { PackWriter } from '../../content/store/pack-writer.ts'
import { BULK_PACK_BYTES } from '../../content/store/repack.ts'
import type { ReadyFile } from './fill-in.ts'

const TICK_MS = 30

export interface ReadOptions {
  /** Set if the caller does not hold the write lock. Saves then go first. */
  readonly scratchFolder?: string
  /** If someone waits, files that keep changing are read too. */
  readonly occasion: Occasion | 'awaited'
  /** In real time. No file is begun after it. */
  readonly untilMs: number
  /** Whether to break off even in the middle of a file. Its pieces stay in the store. */
  readonly mustStop: () => boolean
  readonly onProgress?: (doneFiles: number, doneBytes: number) => void
}

export interface ReadResult {
  readonly ready: ReadyFile[]
  /** Every file that was dealt with, whether or not it could be read. */
  readonly tried: WaitingFile[]
  /** Those that were passed over because they keep changing, or for lack of room. */
  passedOver: { busy: number; tooLarge: number }
}

/** Small files first, in the order of the walk, which suits the disk. Then the large ones, from the smallest. */
export function inReadingOrder(files: Iterable<WaitingFile>): WaitingFile[] {
  const rank = (file: WaitingFile): number => (isSource(file) ? 0 : Math.max(file.bytes, LARGE_OBJECT_BYTES))
  return [...files].toSorted((a, b) => rank(a) - rank(b))
}

/** Stores waiting files in bulk packs. No snapshot holds them until `fillIn` or a save takes them up. */
export async function readWaiting(
  project: Project,
  root: Root,
  files: readonly WaitingFile[],
  options: ReadOptions,
): Promise<ReadResult> {
  const reader = new WaitingReader(project, root, options)
  try {
    for (const file of files) {
      if (Date.now() > options.untilMs || options.mustStop()) break
      await reader.take(file)
    }
    return await reader.finish()
  } finally {
    await reader.close()
  }
}

class WaitingReader {
  readonly #project: Project
  readonly #root: Root
  readonly #options: ReadOptions
  readonly #writer: PackWriter
  readonly #pacer = new Pacer()
  readonly #result: ReadResult = { ready: [], tried: [], passedOver: { busy: 0, tooLarge: 0 } }
  readonly #stored: ReturnType<Root['backlog']['copies']>
  /** Measured again after each pack, since the user's programs fill the disk too. */
  #room: { readonly room: Room; readonly addedBytes: number }
  #unsealed = new Map<string, Copy>()
  #sealing: Promise<void> = Promise.resolve()
  #sealedBytes = 0
  #doneBytes = 0

  constructor(project: Project, root: Root, options: ReadOptions) {
    this.#project = project
    this.#root = root
    this.#options = options
    this.#writer = new PackWriter(project.store.objects, options.scratchFolder)
    this.#stored = root.backlog.copies()
    this.#room = { room: new Room(project.store), addedBytes: 0 }
  }

  async take(file: WaitingFile): Promise<void> {
    const { path, ignored, bytes } = file
    const doneBefore = this.#doneBytes
    const copy = await this.#copyOf(file)
    if (copy) this.#result.ready.push({ path, ignored, copy })
    this.#result.tried.push(file)
    this.#doneBytes = doneBefore + bytes
    if (this.#pacer.due || this.#isPackFull) await this.#pause()
  }

  async finish(): Promise<ReadResult> {
    await this.#seal()
    await this.#sealing
    return this.#result
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.#sealing])
    this.#writer.dispose()
    this.#project.store.cache.flush()
  }

  async #copyOf(file: WaitingFile): Promise<Copy | null> {
    const [{ clock, lines, layout }, { churn }, writer] = [this.#project, this.#root, this.#writer]
    const { path, name, folder, bytes } = file
    const source = absolutePath(this.#root.path, path)
    const onDisk = statMembers(source, bytes > LARGE_OBJECT_BYTES || folder.volatile.includes(name))
    if (!onDisk.has('')) return null
    const isInStore = (copy: Copy): boolean => copy.values().every(({ oid }) => writer.has(oid))
    const stored = this.#stored.get(path)?.copy
    if (stored && isCurrent(stored, onDisk) && isInStore(stored)) return stored

    const writtenMs = Math.max(...Array.from(onDisk.values(), ({ mtimeMs }) => mtimeMs))
    const { occasion } = this.#options
    if (occasion !== 'awaited' && churn.backsOff(path, writtenMs, clock.now(), occasion)) return this.#passOver('busy')
    const scanned = copyFrom((suffix) => scannedFile(folder, name + suffix))
    const earlier: Copy = isInStore(scanned) ? scanned : new Map()
    const hasRoomFor = (added: number): boolean => this.#fits(added, isSource(file))
    const fits = bytes > LARGE_OBJECT_BYTES ? await fitsInStore(source, bytes, writer, hasRoomFor) : hasRoomFor(bytes)
    if (!fits) return this.#passOver('tooLarge')

    // A copy that is read in the same clock tick as the last write cannot be told from an outdated one.
    if (onDisk.values().some(({ ctimeMs }) => Math.abs(Date.now() - ctimeMs) < TICK_MS)) await sleep(TICK_MS)
    const [startedMs, addedBefore] = [performance.now(), writer.addedBytes]
    const sink = sinkInto(writer, {
      onBlob: (oid, body) => lines.note(oid, body),
      pause: async (readBytes) => {
        this.#doneBytes += readBytes
        await this.#pause()
        // Something else may be filling the disk meanwhile.
        if (this.#options.mustStop() || (writer.addedBytes > addedBefore && !this.#fits(0, true))) throw new BrokenOff()
      },
    })
    let outcome: CopyOutcome = 'changing'
    try {
      const mayBeDatabase = onDisk.size > 1 || looksLikeDatabase(name)
      outcome = await readCopy({ absolutePath: source, mayBeDatabase, earlier }, sink, layout.folder)
      if (typeof outcome === 'string' || (outcome.isTorn && earlier.size > 0)) return null
      this.#unsealed.set(path, outcome.copy)
      // A torn copy fills in no snapshot. The next scan holds it, marked as stale, for want of a better one.
      return outcome.isTorn ? null : outcome.copy
    } catch (error) {
      if (!(error instanceof BrokenOff)) throw error
      return this.#options.mustStop() ? null : this.#passOver('tooLarge')
    } finally {
      const cost = {
        sizeBytes: bytes,
        addedBytes: writer.addedBytes - addedBefore,
        tookMs: performance.now() - startedMs,
        isSettled: isSettled(outcome),
      }
      churn.noteRead(path, cost, clock.now())
    }
  }

  get #isPackFull(): boolean {
    return this.#writer.addedBytes - this.#sealedBytes > BULK_PACK_BYTES
  }

  #passOver(why: keyof ReadResult['passedOver']): null {
    this.#result.passedOver[why]++
    return null
  }

  #fits(bytes: number, mayUseReserve: boolean): boolean {
    const { room, addedBytes } = this.#room
    return room.allows(this.#writer.addedBytes - addedBytes + bytes, mayUseReserve)
  }

  async #pause(): Promise<void> {
    if (this.#isPackFull) await this.#seal()
    if (!this.#pacer.due) return
    this.#options.onProgress?.(this.#result.tried.length, this.#doneBytes)
    await this.#pacer.pause()
    if (this.#options.scratchFolder !== undefined) await this.#project.writes.drained()
  }

  /** Starts publishing a pack, once the one before it is done. Reading goes on meanwhile. */
  async #seal(): Promise<void> {
    await this.#sealing
    const copies = this.#unsealed
    this.#unsealed = new Map()
    const addedBytes = (this.#sealedBytes = this.#writer.addedBytes)
    this.#sealing = this.#writer.seal().then(() => {
      this.#room = { room: new Room(this.#project.store), addedBytes }
      this.#root.backlog.addCopies(copies)
    })
    // Its failure is met at the next seal, or at the end.
    this.#sealing.catch(() => undefined)
  }
}

/** The file, and with `mayHaveCompanions` SQLite's files beside it. Empty if it cannot be looked at. */
function statMembers(path: string, mayHaveCompanions: boolean): Map<MemberSuffix, FileStats> {
  const onDisk = new Map<MemberSuffix, FileStats>()
  try {
    for (const suffix of mayHaveCompanions ? MEMBERS : MEMBERS.slice(0, 1)) {
      const stats = lstatOrNull(path + suffix)
      if (stats && !stats.isDirectory()) onDisk.set(suffix, stats)
    }
  } catch (error) {
    if (!isPathFault(error)) throw error
  }
  return onDisk
}
