import { opendirSync } from 'node:fs'
import { normalize } from 'node:path'
import { listNames, osPath } from '../../base/files/names.ts'
import { lstatOrNull } from '../../base/files/paths.ts'
import { isInToolsPlace, isMarkedGenerated, type Parent } from './generated.ts'
import { Patterns } from './patterns.ts'

export interface FolderTotals {
  readonly files: number
  readonly bytes: number
}

/** The most that an ignored folder may hold. What would be left out anyway does not count towards it. */
export interface FolderLimits extends FolderTotals {
  readonly file_bytes: number
  readonly exclude: readonly string[]
  /** Absolute paths of folders that belong to something else. */
  readonly foreign: readonly string[]
}

/** A count of this many entries takes a few milliseconds. */
export const QUICK_ENTRIES = 2000

interface OpenFolder extends Parent {
  readonly path: string
  next: number
}

/** Counts what an ignored folder holds, an entry at a time, apart from generated folders and git's data. */
export class Count {
  readonly all = { files: 0, bytes: 0 }
  /** The part of `all` that would be saved. */
  readonly toSave = { files: 0, bytes: 0 }
  entries = 0
  readonly #rootPath: string
  readonly #limits: FolderLimits
  readonly #exclude: Patterns
  /** A quick count gives up at a long listing. */
  readonly #isQuick: boolean
  readonly #open: OpenFolder[] = []
  #hasSkipped = false

  constructor(rootPath: string, path: string, limits: FolderLimits, { isQuick } = { isQuick: false }) {
    this.#rootPath = rootPath
    this.#limits = limits
    this.#exclude = new Patterns(limits.exclude)
    this.#isQuick = isQuick
    this.#enter(path)
  }

  get isPartial(): boolean {
    return this.#hasSkipped || this.#open.length > 0
  }

  /** Counts one more entry. False once there is none. */
  step(): boolean {
    const folder = this.#open.at(-1)
    if (!folder || this.#hasSkipped) return false
    const name = folder.names[folder.next++]
    if (name === undefined) this.#open.pop()
    else this.#count(folder, name)
    return true
  }

  #count(folder: OpenFolder, name: string): void {
    const [path, absolutePath] = [`${folder.path}/${name}`, `${folder.absolutePath}/${name}`]
    this.entries++
    try {
      const stats = lstatOrNull(absolutePath)
      if (stats === null) return
      if (!stats.isDirectory()) return this.#addFile(path, stats.size)
      const isElsewhere = name === '.git' || this.#limits.foreign.includes(normalize(absolutePath))
      if (!isElsewhere && !isInToolsPlace(folder, name, true) && !this.#exclude.matches(path, true)) this.#enter(path)
    } catch {
      // Skip what cannot be read: the scan reports it.
    }
  }

  #addFile(path: string, bytes: number): void {
    const isSaved = bytes <= this.#limits.file_bytes && !this.#exclude.matches(path, false)
    for (const totals of isSaved ? [this.all, this.toSave] : [this.all]) {
      totals.files++
      totals.bytes += bytes
    }
  }

  #enter(path: string): void {
    const absolutePath = `${this.#rootPath}/${path}`
    try {
      if (this.#isQuick && hasLongListing(absolutePath)) {
        this.#hasSkipped = true
        return
      }
      const folder = { path, absolutePath, names: listNames(absolutePath), next: 0 }
      if (!isMarkedGenerated(folder, true)) this.#open.push(folder)
    } catch {
      // As above.
    }
  }
}

/** Reads only the start of a listing, since the whole of a huge one takes long. */
function hasLongListing(folder: string): boolean {
  const listing = opendirSync(osPath(folder), { bufferSize: 256 })
  try {
    for (let count = 0; count <= QUICK_ENTRIES; count++) if (!listing.readSync()) return false
    return true
  } finally {
    listing.closeSync()
  }
}
