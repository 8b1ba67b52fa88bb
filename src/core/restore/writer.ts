import {
  chmodSync,
  closeSync,
  fchmodSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs'
import { systemCode, toReport } from '../../shared/errors.ts'
import type { PathWithReason } from '../../shared/restore.ts'
import { databaseOf, isSharedMemoryFile } from '../files/databases.ts'
import { discard } from '../files/durable.ts'
import { osPath } from '../files/names.ts'
import { childPath, lstatOrNull, parentPath, unlessGone } from '../files/paths.ts'
import type { Progress } from '../project/long-work.ts'
import { HASH_ONLY, readFile } from '../scan/read-file.ts'
import { modeOf } from '../scan/scanned.ts'
import type { FileEntry } from '../store/folder.ts'
import type { ObjectDatabase } from '../store/object-database.ts'
import type { Step } from './steps.ts'

export interface Written {
  readonly done: readonly Step[]
  readonly kept: readonly PathWithReason[]
}

/** A reason to leave one path alone and go on with the rest. */
class Obstacle extends Error {}

/** Faults of one path. Any other, such as a full disk, stops the restore, which can then be finished or undone. */
const PATH_FAULTS = new Set([
  'EACCES',
  'EPERM',
  'EBUSY',
  'ENOTEMPTY',
  'EEXIST',
  'EISDIR',
  'ENOTDIR',
  'ENOENT',
  'ENAMETOOLONG',
  'EINVAL',
  'EILSEQ',
])
const CHANGED = 'It changed after the safety checkpoint, so it was left as it is'
export const OWNER_ALL = 0o700

/** Carries out a plan's steps. It never follows a link, and checks each file against what was saved before it goes. */
export class RestoreWriter {
  readonly #objects: ObjectDatabase
  readonly #destination: string
  readonly #temporaryName: string
  /** Folders known to be real and writable. */
  readonly #opened = new Set<string>()
  /** Modes go on last, since a read-only folder could not be filled. */
  readonly #finalModes = new Map<string, number>()

  constructor(objects: ObjectDatabase, destination: string, temporaryName: string) {
    this.#objects = objects
    this.#destination = destination
    this.#temporaryName = temporaryName
  }

  /** `rootMode` is for a destination that has to be created. */
  async apply(steps: readonly Step[], rootMode: number | null, { pacer, report }: Progress): Promise<Written> {
    const done: Step[] = []
    const kept: PathWithReason[] = []
    if (steps.length > 0 || rootMode !== null) this.#makeDestination(rootMode)
    try {
      for (const unit of inUnits(steps)) {
        if (pacer.due) {
          report(done.length + kept.length)
          await pacer.pause()
        }
        try {
          this.#open(parentPath(unit[0]?.path ?? ''))
          if (unit.length > 1) for (const step of unit) await this.#requireAsSaved(step)
          for (const step of unit) {
            await this.#perform(step, unit.length === 1)
            done.push(step)
          }
        } catch (error) {
          if (!(error instanceof Obstacle) && !PATH_FAULTS.has(systemCode(error) ?? '')) throw error
          const undone = unit.filter((step) => !done.slice(-unit.length).includes(step))
          kept.push(...undone.map(({ path }) => ({ path, reason: toReport(error).message })))
        }
      }
    } finally {
      this.#setFinalModes(kept)
    }
    return { done, kept }
  }

  async #perform(step: Step, needsCheck: boolean): Promise<void> {
    const path = this.#at(step.path)
    const check = (): Promise<void> | undefined => (needsCheck ? this.#requireAsSaved(step) : undefined)
    switch (step.action) {
      case 'write':
        return this.#write(step.path, step.wanted, check)
      case 'delete':
        await check()
        unlessGone(() => unlinkSync(path))
        return
      case 'make_folder':
        if (!lstatOrNull(this.#absolute(step.path))?.isDirectory()) mkdirSync(path, OWNER_ALL)
        this.#finalModes.set(step.path, step.mode)
        return
      case 'set_folder_mode':
        this.#open(step.path)
        this.#finalModes.set(step.path, step.mode)
        return
      case 'remove_folder':
        unlessGone(() => rmdirSync(path))
        this.#opened.delete(step.path)
        this.#finalModes.delete(step.path)
    }
  }

  /** The file is written whole under another name, so that its own name never shows a part of it. */
  async #write(path: string, wanted: FileEntry, check: () => Promise<void> | undefined): Promise<void> {
    const temporary = this.#at(childPath(parentPath(path), this.#temporaryName))
    try {
      if (wanted.type === 'symlink') {
        symlinkSync(this.#objects.read(wanted.oid).body, temporary)
      } else {
        const descriptor = openSync(temporary, 'wx', 0o600)
        try {
          for await (const piece of this.#objects.stream(wanted.oid)) writeFileSync(descriptor, piece)
          fchmodSync(descriptor, wanted.mode)
        } finally {
          closeSync(descriptor)
        }
      }
      // The check comes last, to leave the least time for a change to slip in behind it.
      await check()
      renameSync(temporary, this.#at(path))
    } catch (error) {
      discard(temporary)
      throw error
    }
  }

  /** Reads the content again, since a write can leave a file's times as they were. */
  async #requireAsSaved(step: Step): Promise<void> {
    if (!('saved' in step)) return
    const stats = lstatOrNull(this.#absolute(step.path))
    if (!stats || (step.saved && stats.isFile() && isSharedMemoryFile(step.path))) return
    if (!step.saved) throw new Obstacle('Something that is not saved has appeared in its place')
    const onDisk = await readFile(this.#absolute(step.path), HASH_ONLY)
    if (onDisk !== 'gone' && (typeof onDisk === 'string' || onDisk.oid !== step.saved.oid)) throw new Obstacle(CHANGED)
  }

  #open(folder: string): void {
    if (this.#opened.has(folder)) return
    if (folder !== '') this.#open(parentPath(folder))
    const stats = lstatOrNull(this.#absolute(folder))
    if (!stats?.isDirectory()) throw new Obstacle(`${folder || this.#destination} is no longer a folder`)
    if ((stats.mode & OWNER_ALL) !== OWNER_ALL) {
      chmodSync(this.#at(folder), stats.mode | OWNER_ALL)
      if (!this.#finalModes.has(folder)) this.#finalModes.set(folder, modeOf(stats))
    }
    this.#opened.add(folder)
  }

  #makeDestination(mode: number | null): void {
    if (lstatOrNull(this.#destination)) return
    mkdirSync(this.#destination, { recursive: true })
    if (mode !== null) this.#finalModes.set('', mode)
  }

  #setFinalModes(kept: PathWithReason[]): void {
    for (const [folder, mode] of [...this.#finalModes].toSorted(([a], [b]) => b.length - a.length)) {
      try {
        if (lstatOrNull(this.#absolute(folder))?.isDirectory()) chmodSync(this.#at(folder), mode)
      } catch (error) {
        if (!PATH_FAULTS.has(systemCode(error) ?? '')) throw error
        kept.push({ path: `${folder}/`, reason: `Its permissions could not be set: ${toReport(error).message}` })
      }
    }
  }

  #absolute(path: string): string {
    return path === '' ? this.#destination : `${this.#destination}/${path}`
  }

  #at(path: string): string | Buffer {
    return osPath(this.#absolute(path))
  }
}

/** Each step alone, except that a database's files go together: all are checked before any is touched. */
function inUnits(steps: readonly Step[]): Step[][] {
  const swapped = new Set(steps.flatMap((step) => ('saved' in step ? [] : step.path)))
  const units = new Map<unknown, Step[]>()
  for (const step of steps) {
    const key = swapped.has(step.path) ? step : (databaseOf(step.path) ?? step.path)
    units.set(key, [...(units.get(key) ?? []), step])
  }
  return [...units.values()]
}
