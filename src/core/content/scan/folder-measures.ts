import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { MINUTE_MS, type Clock } from '../../base/clock.ts'
import { lstatOrNull } from '../../base/files/paths.ts'
import { Pacer } from '../../base/pacer.ts'
import type { StateDatabase, StateValue, Stored } from '../../base/state/state-database.ts'
import { Count, QUICK_ENTRIES, type FolderLimits, type FolderTotals } from './folder-count.ts'

/** What a folder holds, apart from generated folders and git's data. */
export interface FolderMeasure extends FolderTotals {
  /** Counting stopped early, so the folder holds at least this much. */
  readonly isPartial: boolean
}

const MOST_ENTRIES = 1_000_000
const VALID_MS = 10 * MINUTE_MS
/** A folder that keeps changing is counted no more often than this. */
const REST = { leastMs: 10_000, perFileMs: 0.5 }
/** Long enough for a hook's own process to have ended. */
const START_DELAY_MS = 2000

const NO_LIMITS: FolderLimits = { files: Infinity, bytes: Infinity, file_bytes: Infinity, exclude: [], foreign: [] }

const recordSchema = z.object({
  path: z.string(),
  files: z.number(),
  bytes: z.number(),
  is_partial: z.boolean(),
  /** The limits that it is over. */
  limits: z.object({
    files: z.number(),
    bytes: z.number(),
    file_bytes: z.number(),
    exclude: z.array(z.string()),
    foreign: z.array(z.string()),
  }),
  /** The folder's own mtime when it was last looked at. */
  mtime_ms: z.number(),
  counted_at_ms: z.number(),
  /** Whether it should be counted again without waiting for `VALID_MS`. */
  is_doubted: z.boolean(),
})
type MeasureRecord = Stored<typeof recordSchema>

function isOver(totals: FolderTotals, limits: FolderTotals): boolean {
  return totals.files > limits.files || totals.bytes > limits.bytes
}

/** Remembers which of a root's ignored folders are over the limits, so that no save has to walk one. */
export class FolderMeasures {
  readonly #root: { readonly path: string }
  readonly #clock: Clock
  readonly #records: StateValue<readonly MeasureRecord[]>
  #timer: NodeJS.Timeout | undefined
  /** Called when a count outside a scan changes a measure. */
  onChange: (() => void) | undefined

  constructor(root: { readonly id: string; readonly path: string }, state: StateDatabase, clock: Clock) {
    this.#root = root
    this.#clock = clock
    this.#records = state.value(`${root.id}/large_folders`, z.array(recordSchema), [])
  }

  /** The last measure of a folder that is over the limits. It reads nothing in the folder. */
  get(path: string): FolderMeasure | undefined {
    const record = this.#find(path)
    return record && { files: record.files, bytes: record.bytes, isPartial: record.is_partial }
  }

  /** Whether a folder was over the limits when last counted. If it has changed and is now small, that shows at once. */
  isKnownOver(path: string, limits: FolderLimits): boolean {
    const record = this.#find(path)
    if (!record) return false
    if (!isDeepStrictEqual(record.limits, limits)) {
      this.#replace(path, undefined)
      return false
    }
    const mtime_ms = this.#mtimeOf(path)
    const isDue = this.#dueInMs(record) <= 0
    if (mtime_ms !== record.mtime_ms || (isDue && !this.#timer)) {
      const count = this.#countQuickly(path, limits)
      if (!count.isPartial) return this.#keep(path, count, limits, mtime_ms)
      this.#replace(path, { ...record, mtime_ms, is_doubted: true })
    }
    if (record.is_doubted || mtime_ms !== record.mtime_ms || isDue) this.#refreshLater()
    return true
  }

  /** Whether the first entries of a folder that the last scan did not enter are over the limits already. */
  isNewAndOver(path: string, limits: FolderLimits): boolean {
    const mtimeMs = this.#mtimeOf(path)
    const count = this.#countQuickly(path, limits)
    return isOver(count.toSave, limits) && this.#keep(path, count, limits, mtimeMs)
  }

  /** Whether what a scan has found in a folder is over the limits. A scan stops counting at the limit on files. */
  noteScan(path: string, found: FolderTotals, limits: FolderLimits): boolean {
    const count = { all: found, toSave: found, entries: 0, isPartial: found.files > limits.files }
    return isOver(found, limits) && this.#keep(path, count, limits, this.#mtimeOf(path))
  }

  /** Has every folder counted again soon, since a command may have changed something deep inside. */
  doubt(): void {
    const records = this.#records.get()
    if (records.every(({ is_doubted }) => is_doubted)) return
    this.#records.trySet(records.map((record) => ({ ...record, is_doubted: true })))
    this.#refreshLater()
  }

  /** Counts a whole folder, letting other work run meanwhile. */
  async measure(path: string): Promise<FolderMeasure> {
    const [record, mtimeMs, pacer] = [this.#find(path), this.#mtimeOf(path), new Pacer()]
    const limits = record?.limits ?? NO_LIMITS
    const count = new Count(this.#root.path, path, limits)
    while ((count.entries < MOST_ENTRIES || !isOver(count.toSave, limits)) && count.step())
      if (pacer.due) await pacer.pause()
    if (record && isDeepStrictEqual(this.#find(path)?.limits, limits)) this.#keep(path, count, limits, mtimeMs)
    return { ...count.all, isPartial: count.isPartial }
  }

  /** Counts the folders whose measure is out of date. The next scan saves any that is now within the limits. */
  async refresh(): Promise<void> {
    await this.#refreshWhere((record) => record.is_doubted || this.#dueInMs(record) <= 0)
  }

  async #refreshWhere(isDue: (record: MeasureRecord) => boolean): Promise<void> {
    for (const { path } of this.#records.get().filter(isDue)) {
      const before = this.get(path)
      await this.measure(path)
      if (!isDeepStrictEqual(before, this.get(path))) this.onChange?.()
    }
  }

  #refreshLater(): void {
    const waits = this.#records.get().map((record) => this.#dueInMs(record))
    const refresh = async (): Promise<void> => {
      try {
        await this.#refreshWhere((record) => this.#dueInMs(record) <= START_DELAY_MS)
      } catch {
        // The project has been closed meanwhile. The measures stay due.
      }
      this.#timer = undefined
    }
    this.#timer ??= setTimeout(() => void refresh(), Math.max(START_DELAY_MS, Math.min(VALID_MS, ...waits))).unref()
  }

  #dueInMs({ counted_at_ms, is_doubted, files }: MeasureRecord): number {
    const validMs = is_doubted ? Math.min(VALID_MS, REST.leastMs + files * REST.perFileMs) : VALID_MS
    return validMs - Math.abs(this.#clock.now() - counted_at_ms)
  }

  #countQuickly(path: string, limits: FolderLimits): Count {
    const count = new Count(this.#root.path, path, limits, { isQuick: true })
    while (count.entries < QUICK_ENTRIES && count.step());
    return count
  }

  /** Stores a count if it is over the limits, or else forgets the folder. Returns whether it is over. */
  #keep(
    path: string,
    count: Pick<Count, 'all' | 'toSave' | 'entries' | 'isPartial'>,
    limits: FolderLimits,
    mtime_ms: number,
  ): boolean {
    if (!isOver(count.toSave, limits)) {
      this.#replace(path, undefined)
      return false
    }
    const isUnfinished = count.isPartial && count.entries < MOST_ENTRIES
    this.#replace(path, {
      path,
      ...count.all,
      is_partial: count.isPartial,
      limits,
      mtime_ms,
      counted_at_ms: isUnfinished ? 0 : this.#clock.now(),
      is_doubted: isUnfinished,
    })
    if (isUnfinished) this.#refreshLater()
    return true
  }

  #find(path: string): MeasureRecord | undefined {
    return this.#records.get().find((record) => record.path === path)
  }

  #replace(path: string, record: MeasureRecord | undefined): void {
    const others = this.#records.get().filter((other) => other.path !== path)
    this.#records.trySet(record ? [...others, record] : others)
  }

  #mtimeOf(path: string): number {
    return lstatOrNull(`${this.#root.path}/${path}`)?.mtimeMs ?? 0
  }
}
