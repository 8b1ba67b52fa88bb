import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { checkLedger, createLedger, startWriter } from '../../testing/sqlite-writer.ts'

export const DATABASE = 'app.db'
export const isDatabaseFile = (path) => path.startsWith(DATABASE)

/** An ignored database that another process keeps open, and writes to now and then or without a break. */
export class LiveDatabase {
  writer = null
  /** How many commits it is known to have. Null while it is deleted. */
  commits = 0
  deletions = 0

  constructor(folder, random) {
    this.path = join(folder, DATABASE)
    this.random = random
    createLedger(this.path, { rows: 200 })
  }

  /** Call it before Belay looks. The writer is killed if its database is gone, and started if it is back. */
  async stir() {
    if (!existsSync(this.path)) {
      if (this.commits !== null) this.deletions++
      await this.writer?.kill()
      ;[this.writer, this.commits] = [null, null]
      return
    }
    this.writer ??= await startWriter(this.path, { everyMs: null, pragmas: 'PRAGMA wal_autocheckpoint = 50' })
    const roll = this.random()
    await (roll < 0.15 ? this.writer.work() : this.writer.rest())
    const { commits, errors } = await (roll < 0.6 ? this.writer.transfer() : this.writer.state())
    if (errors.length > 0) throw new Error(`The writer failed: ${errors}`)
    this.commits = commits
  }

  /** The commits in a restored copy of the project, which must be sound. */
  commitsIn(folder) {
    const path = join(folder, DATABASE)
    return existsSync(path) ? checkLedger(path) : null
  }
}
