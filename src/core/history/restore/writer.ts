import { chmodSync, lchownSync, mkdirSync, renameSync, rmdirSync, unlinkSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { BelayError, systemCode, toReport } from '../../../shared/errors.ts'
import type { PathWithReason } from '../../../shared/restore.ts'
import { isSharedMemoryFile } from '../../base/files/databases.ts'
import { discard } from '../../base/files/durable.ts'
import { mayBeHeldOpen, RETRY_DELAYS_MS } from '../../base/files/held-open.ts'
import { listNames, osPath } from '../../base/files/names.ts'
import {
  absolutePath,
  childPath,
  isCloudFault,
  baseName,
  lstatOrNull,
  parentPath,
  unlessGone,
} from '../../base/files/paths.ts'
import { closestSpelling } from '../../base/files/spelling.ts'
import type { Progress } from '../../content/project/long-work.ts'
import { hashLike, readFile } from '../../content/scan/read-file.ts'
import { modeOf } from '../../content/scan/scanned.ts'
import type { FileEntry } from '../../content/store/folder.ts'
import type { ObjectDatabase } from '../../content/store/object-database.ts'
import { createFile, createLink, isUnsupported } from './create-entry.ts'
import { DatabaseSteps } from './database-steps.ts'
import { nameClashReason } from './file-names.ts'
import { inUnits, type Step } from './steps.ts'

export interface Written {
  readonly done: readonly Step[]
  readonly kept: readonly PathWithReason[]
}

interface WriterOptions {
  readonly objects: ObjectDatabase
  readonly destination: string
  readonly temporaryName: string
  readonly platform: NodeJS.Platform
}

type Check = (isRetry: boolean) => Promise<void> | undefined

export const OWNER_ALL = 0o700
const OWNER_WRITES = 0o200
/** The longest that one restore waits in total for files that stay open. */
const LONGEST_WAIT_MS = 10_000
/** Older than any source, and still a date that FAT and zip files can hold. */
const LONG_AGO = new Date('1980-01-02T00:00:00Z')
/** An upper bound on how far file timestamps lag behind the clock. */
const CLOCK_TICK_MS = 20

/** An error that skips one path, while the restore continues with the rest. */
class Obstacle extends Error {}

const SKIPPABLE_ERRORS = new Set([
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

/** Carries out a plan's steps. It never follows a link, and checks each file against what was saved before it goes. */
export class RestoreWriter {
  readonly #objects: ObjectDatabase
  readonly #destination: string
  readonly #temporaryName: string
  readonly #platform: NodeJS.Platform
  /** Folders known to be real and writable. */
  readonly #opened = new Set<string>()
  /** Folders whose names lead to another folder on this disk, so nothing may be written in them. */
  readonly #blocked = new Map<string, Obstacle>()
  /** Modes go on last, since a read-only folder could not be filled. */
  readonly #finalModes = new Map<string, number>()
  /** An ignored file may be generated from another restored file, and must not look newer than that one. */
  readonly #dateOfIgnored = new Date(Date.now() - CLOCK_TICK_MS)
  #waitedMs = 0

  constructor({ objects, destination, temporaryName, platform }: WriterOptions) {
    this.#objects = objects
    this.#destination = destination
    this.#temporaryName = temporaryName
    this.#platform = platform
  }

  /** `rootMode` is for a destination that has to be created. */
  async apply(steps: readonly Step[], rootMode: number | null, { pacer, report }: Progress): Promise<Written> {
    const done: Step[] = []
    const kept: PathWithReason[] = []
    if (steps.length > 0 || rootMode !== null) this.#makeDestination(rootMode)
    try {
      for (const group of inUnits(steps, this.#platform)) {
        const database = DatabaseSteps.of(group, this.#destination)
        const unit = database?.steps ?? group
        if (pacer.due) {
          report(done.length + kept.length)
          await pacer.pause()
        }
        const doneBefore = done.length
        try {
          this.#open(parentPath(unit[0]?.path ?? ''))
          if (!database && unit.length > 1) for (const step of unit) await this.#requireAsSaved(step)
          for (const step of unit) {
            this.#open(parentPath(step.path))
            await this.#perform(step, (isRetry) => {
              if (database && step === unit[0]) return this.#clearWayFor(database)
              return unit.length === 1 || isRetry ? this.#requireAsSaved(step) : undefined
            })
            this.#chownToServer(step)
            done.push(step)
            if (pacer.due && step.dataFolder !== undefined) {
              report(done.length + kept.length)
              await pacer.pause()
            }
          }
        } catch (error) {
          const reason = reasonToKeep(error, this.#platform)
          const dataFolder = unit[0]?.dataFolder
          if (dataFolder !== undefined && done.length > doneBefore) throw halfRestored(dataFolder, reason)
          kept.push(...unit.slice(done.length - doneBefore).map(({ path }) => ({ path, reason })))
        }
      }
    } finally {
      this.#setFinalModes(kept)
    }
    return { done, kept }
  }

  async #perform(step: Step, check: Check): Promise<void> {
    switch (step.action) {
      case 'write':
        return this.#write(step, check)
      case 'delete':
        return this.#retryWhileOpen(() => unlessGone(() => unlinkSync(this.#at(step.path))), check)
      case 'respell':
        return this.#respell(step.from, step.path)
      case 'make_folder':
        this.#makeFolder(step.path)
        this.#finalModes.set(step.path, step.mode)
        return
      case 'set_folder_mode':
        this.#open(step.path)
        this.#finalModes.set(step.path, step.mode)
        return
      case 'remove_folder':
        await this.#retryWhileOpen(() => unlessGone(() => rmdirSync(this.#at(step.path))))
        this.#opened.delete(step.path)
        this.#finalModes.delete(step.path)
    }
  }

  /**
   * Makes a change, retrying while the file is held open. `check` runs just before each try, to keep the race short.
   */
  async #retryWhileOpen(change: () => void, check?: Check): Promise<void> {
    for (let tries = 0, waitedMs = 0; ; tries++) {
      try {
        await check?.(tries > 0)
        change()
        return
      } catch (error) {
        const delayMs = RETRY_DELAYS_MS[tries]
        if (!mayBeHeldOpen(error, this.#platform) || delayMs === undefined || this.#waitedMs > LONGEST_WAIT_MS) {
          this.#waitedMs += waitedMs
          throw error
        }
        waitedMs += await sleep(delayMs, delayMs)
      }
    }
  }

  /** Writes a temporary file and renames it, so that the path never has partial content. */
  async #write({ path, wanted, isStale }: Extract<Step, { action: 'write' }>, check: Check): Promise<void> {
    const date = isStale ? LONG_AGO : wanted.ignored ? this.#dateOfIgnored : undefined
    const temporary = this.#absolute(childPath(parentPath(path), this.#temporaryName))
    try {
      if (wanted.type === 'symlink') this.#makeLink(temporary, wanted)
      else await createFile(this.#objects, temporary, wanted, date)
      await this.#retryWhileOpen(() => this.#replace(path, temporary), check)
    } catch (error) {
      discard(temporary)
      throw error
    }
  }

  /** When running as root, gives a new file to its data folder's owner, so that the server can open it. */
  #chownToServer({ action, path, dataFolder }: Step): void {
    if (dataFolder === undefined || process.getuid?.() !== 0 || (action !== 'write' && action !== 'make_folder')) return
    const owner = lstatOrNull(this.#absolute(dataFolder))
    if (owner && owner.uid !== 0) lchownSync(this.#at(path), owner.uid, owner.gid)
  }

  #makeLink(path: string, { oid }: FileEntry): void {
    try {
      createLink(this.#objects.read(oid).body, path, this.#platform)
    } catch (error) {
      if (!isUnsupported(error)) throw error
      throw new Obstacle(
        this.#platform === 'win32'
          ? 'Windows does not let you make links. Switch on Developer Mode, then restore again'
          : 'This disk cannot hold links',
      )
    }
  }

  /** Windows renames nothing over a read-only file or a link to a folder. */
  #replace(path: string, temporary: string): void {
    const old = this.#platform === 'win32' ? lstatOrNull(this.#absolute(path)) : null
    const isReadOnly = old !== null && old.isFile() && !(old.mode & OWNER_WRITES)
    if (old?.isSymbolicLink()) unlinkSync(this.#at(path))
    if (isReadOnly) chmodSync(this.#at(path), old.mode | OWNER_WRITES)
    try {
      renameSync(osPath(temporary), this.#at(path))
    } catch (error) {
      if (isReadOnly) chmodSync(this.#at(path), old.mode)
      throw error
    }
  }

  async #respell(from: string, to: string): Promise<void> {
    const isListed = (): boolean => this.#namesBeside(to).includes(baseName(to))
    // Skip the rename if the new name exists: it is either done already, or would overwrite another file.
    await this.#retryWhileOpen(() => isListed() || renameSync(this.#at(from), this.#at(to)))
    if (!isListed() || this.#namesBeside(to).includes(baseName(from)))
      throw new Obstacle(`Its name stays \`${baseName(from)}\` on this disk`)
  }

  #makeFolder(path: string): void {
    if (!lstatOrNull(this.#absolute(path))?.isDirectory()) return mkdirSync(this.#at(path), OWNER_ALL)
    const obstacle = this.#nameClash(path)
    if (!obstacle) return
    this.#blocked.set(path, obstacle)
    throw obstacle
  }

  /** An obstacle if the entry at `path` really has another name: a different spelling, or a Windows short name. */
  #nameClash(path: string): Obstacle | null {
    const names = this.#namesBeside(path)
    if (names.includes(baseName(path))) return null
    const other = closestSpelling(baseName(path), names)
    return new Obstacle(other === undefined ? 'This disk takes its name for another one' : nameClashReason(other))
  }

  /** Checks a file and its companions. The old log goes before a new database comes, so no crash leaves them together. */
  async #clearWayFor(database: DatabaseSteps): Promise<void> {
    for (const step of database.steps) await this.#requireAsSaved(step, database)
    const reason = database.whyMismatched()
    if (reason) throw new Obstacle(reason)
    const log = database.write && database.log()
    if (log) unlinkSync(this.#at(log))
  }

  /** Throws unless a path is as it was saved. It hashes the content, since a write can leave the times unchanged. */
  async #requireAsSaved(step: Step, database?: DatabaseSteps): Promise<void> {
    if (!('saved' in step)) return
    const stats = lstatOrNull(this.#absolute(step.path))
    if (!stats || (step.saved && stats.isFile() && isSharedMemoryFile(step.path))) return
    if (!step.saved) {
      // A busy database is saved without its companions.
      const ofDatabase = database?.write && step !== database.write ? database.whyChanged() : null
      const reason = ofDatabase ?? 'Something that is not saved has appeared in its place'
      throw this.#nameClash(step.path) ?? new Obstacle(reason)
    }
    const onDisk = await readFile(this.#absolute(step.path), hashLike(step.saved.oid))
    if (onDisk === 'unreadable') throw new Obstacle('It can no longer be read, so it was left as it is')
    if (onDisk !== 'gone' && (onDisk === 'changing' || onDisk.oid !== step.saved.oid))
      throw new Obstacle(database?.whyChanged() ?? 'It changed after the safety checkpoint, so it was left as it is')
  }

  #open(folder: string): void {
    if (this.#opened.has(folder)) return
    const obstacle = this.#blocked.get(folder)
    if (obstacle) throw obstacle
    if (folder !== '') this.#open(parentPath(folder))
    const stats = lstatOrNull(this.#absolute(folder))
    if (!stats?.isDirectory()) throw new Obstacle(`${folder || this.#destination} is no longer a folder`)
    if (this.#platform !== 'win32' && (stats.mode & OWNER_ALL) !== OWNER_ALL) {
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
    // A folder's mode means nothing on Windows.
    if (this.#platform === 'win32') return
    for (const [folder, mode] of [...this.#finalModes].toSorted(([a], [b]) => b.length - a.length)) {
      try {
        if (lstatOrNull(this.#absolute(folder))?.isDirectory()) chmodSync(this.#at(folder), mode)
      } catch (error) {
        const cause = isUnsupported(error) ? 'the disk does not allow it' : reasonToKeep(error, this.#platform)
        kept.push({ path: `${folder}/`, reason: `Its permissions could not be set: ${cause}` })
      }
    }
  }

  #namesBeside(path: string): string[] {
    return listNames(this.#absolute(parentPath(path)))
  }

  #absolute(path: string): string {
    return absolutePath(this.#destination, path)
  }

  #at(path: string): string | Buffer {
    return osPath(this.#absolute(path))
  }
}

/** The error that stops a restore inside a data folder. Continuing would report a mix of files as a success. */
function halfRestored(dataFolder: string, reason: string): BelayError {
  return new BelayError(
    'refused',
    `${dataFolder || '.'}/ now holds both old and new files. ${reason}`,
    'Do not start its server yet.',
  )
}

/**
 * Why one path has to stay as it is. Any other error, such as a full disk, is thrown again and stops the restore,
 * which can then be finished or undone.
 */
function reasonToKeep(error: unknown, platform: NodeJS.Platform): string {
  if (mayBeHeldOpen(error, platform))
    return 'A program has it open, or you may not change it. Close that program, then restore again'
  if (error instanceof Obstacle || SKIPPABLE_ERRORS.has(systemCode(error) ?? '') || isCloudFault(error))
    return toReport(error).message
  throw error
}
