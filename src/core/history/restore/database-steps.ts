import { databaseOf, isSharedMemoryFile } from '../../base/files/databases.ts'
import { absolutePath } from '../../base/files/paths.ts'
import { activeLog, databaseHeader } from '../../content/scan/database-files.ts'
import type { Step } from './steps.ts'

// SQLite applies whatever WAL or journal it finds beside a database, so one from another state corrupts it.

const BEING_WRITTEN =
  'A program has been writing to this database, so it was left as it is. Stop that program, and try again'
const UNSAVED_LOG =
  'A WAL or a journal that would corrupt it is in its way. Stop any program that uses that file, or move it away'
const OTHER_STATE = 'It goes only with its own state of the database, which is not being restored'

/** A unit of steps on one file and its companions, and the SQLite database that they may be. */
export class DatabaseSteps {
  /** The database first, so that nothing is touched until its new content is ready. */
  readonly steps: readonly Step[]
  /** The step that writes the database's own file. */
  readonly write: Step | undefined
  readonly #path: string
  readonly #absolutePath: string

  /** Null for a unit of any other kind. */
  static of(unit: readonly Step[], destination: string): DatabaseSteps | null {
    const [first] = unit
    const isOfFiles = unit.every((step) => 'saved' in step && step.dataFolder === undefined)
    return first && isOfFiles ? new DatabaseSteps(unit, databaseOf(first.path) ?? first.path, destination) : null
  }

  private constructor(unit: readonly Step[], path: string, destination: string) {
    this.#path = path
    this.#absolutePath = absolutePath(destination, path)
    this.write = unit.find((step) => step.action === 'write' && step.path === path)
    this.steps = this.write ? [this.write, ...unit.filter((step) => step !== this.write)] : unit
  }

  /** The path of the WAL or hot journal that is on disk. */
  log(): string | null {
    const log = activeLog(this.#absolutePath)
    return log && this.#path + log.suffix
  }

  /** Why the steps would leave a database beside a log that is not its own, or null. */
  whyMismatched(): string | null {
    const touches = (path: string): boolean => this.steps.some((step) => step.path === path)
    if (this.write) {
      const log = this.log()
      if (log === null || touches(log)) return null
      return databaseHeader(this.#absolutePath) ? BEING_WRITTEN : UNSAVED_LOG
    }
    const changesLog = this.steps.some(({ path }) => !isSharedMemoryFile(path))
    return changesLog && !touches(this.#path) && databaseHeader(this.#absolutePath) ? OTHER_STATE : null
  }

  /** What to say when a file is not as it was saved. Null if this is no database. */
  whyChanged(): string | null {
    return databaseHeader(this.#absolutePath) || this.log() ? BEING_WRITTEN : null
  }
}
