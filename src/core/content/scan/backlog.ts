import { appendFileSync, readFileSync } from 'node:fs'
import { z } from 'zod'
import { discard } from '../../base/files/durable.ts'
import { lstatOrNull } from '../../base/files/paths.ts'
import type { StateDatabase, StateValue, Stored } from '../../base/state/state-database.ts'
import type { Copy } from './read-copy.ts'
import type { MemberSuffix } from './read-database.ts'
import type { FileCopy, ScannedFolder } from './scanned.ts'

const statusSchema = z.object({
  files: z.number(),
  bytes: z.number(),
  lacks_room: z.boolean(),
  /** In real time. Until then, reading the files again would cost more than it gains. */
  rests_until_ms: z.number(),
})
type Status = Stored<typeof statusSchema>

const EMPTY: Status = { files: 0, bytes: 0, lacks_room: false, rests_until_ms: 0 }

/** A copy that the backlog has stored, for a scan to take up. */
export interface StoredCopy {
  readonly copy: Copy
  readonly storedAtMs: number
}

/** JSON has no NaN, so `ctimeMs` is null for a file that was still changing. */
type Row = [
  path: string,
  storedAtMs: number,
  members: [MemberSuffix, Omit<FileCopy, 'ctimeMs'> & { ctimeMs: number | null }][],
]

/** A root's waiting files: how many there are, and the copies of them that have been stored since the last scan. */
export class Backlog {
  /** Set when a save around a command has left files waiting, so that a service turns to them at once. */
  followsCommand = false
  readonly #status: StateValue<Status>
  readonly #file: string
  readonly #copies = new Map<string, StoredCopy>()
  #loadedBytes = 0

  constructor(state: StateDatabase, rootId: string, copiesFile: string) {
    this.#status = state.value(`${rootId}/backlog`, statusSchema, EMPTY)
    this.#file = copiesFile
  }

  /** As of the last scan, by any process. */
  totals(): { readonly files: number; readonly bytes: number } {
    const { files, bytes } = this.#status.get()
    return { files, bytes }
  }

  /** Whether files wait because the disk is nearly full. */
  get lacksRoom(): boolean {
    return this.#status.get().lacks_room
  }

  get isDue(): boolean {
    const { files, rests_until_ms } = this.#status.get()
    return files > 0 && Date.now() >= rests_until_ms
  }

  /** Returns whether the totals have changed. A change in the number of files ends a rest. */
  noteScan({
    waitingTotal: files,
    waitingBytes: bytes,
  }: Pick<ScannedFolder, 'waitingTotal' | 'waitingBytes'>): boolean {
    const status = this.#status.get()
    if (status.files === files && status.bytes === bytes) return false
    const rests_until_ms = files > status.files ? 0 : status.rests_until_ms
    this.#status.trySet(files === 0 ? EMPTY : { ...status, files, bytes, rests_until_ms })
    return true
  }

  /** Records how a pass over the waiting files has ended. */
  rest(forMs: number, lacksRoom: boolean): void {
    const status = this.#status.get()
    if (status.files > 0) this.#status.trySet({ ...status, lacks_room: lacksRoom, rests_until_ms: Date.now() + forMs })
  }

  /** The stored copies by path, including other processes'. Compaction may have dropped their content since. */
  copies(): ReadonlyMap<string, StoredCopy> {
    const sizeBytes = lstatOrNull(this.#file)?.size ?? 0
    if (sizeBytes === this.#loadedBytes) return this.#copies
    this.#loadedBytes = sizeBytes
    for (const [path, storedAtMs, members] of this.#rows()) {
      const copy = new Map(members.map(([suffix, member]) => [suffix, { ...member, ctimeMs: member.ctimeMs ?? NaN }]))
      this.#copies.set(path, { copy, storedAtMs })
    }
    return this.#copies
  }

  /** Call it once their content is in the store, so that a process that is killed does not read them again. */
  addCopies(copies: ReadonlyMap<string, Copy>): void {
    this.copies()
    const storedAtMs = Date.now()
    let text = ''
    for (const [path, copy] of copies) {
      this.#copies.set(path, { copy, storedAtMs })
      text += `\n${JSON.stringify([path, storedAtMs, [...copy]] satisfies Row)}`
    }
    try {
      appendFileSync(this.#file, text)
      this.#loadedBytes += Buffer.byteLength(text)
    } catch {
      // Another process will read the files again, and find their content stored.
    }
  }

  /** Frees the memory of the copies that this process's scan has taken up. */
  keepCopiesOf(waiting: Iterable<{ readonly path: string }>): void {
    const taken = new Set(this.#copies.keys())
    for (const { path } of waiting) taken.delete(path)
    for (const path of taken) this.#copies.delete(path)
  }

  /** Call it once a scan that has taken up every copy is on disk. */
  forgetCopies(): void {
    this.#copies.clear()
    this.#loadedBytes = 0
    discard(this.#file)
  }

  *#rows(): Generator<Row> {
    let text = ''
    try {
      text = readFileSync(this.#file, 'utf8')
    } catch {
      return
    }
    for (const line of text.split('\n').slice(1)) {
      try {
        yield JSON.parse(line) as Row
      } catch {
        // A kill cut this line short.
      }
    }
  }
}
