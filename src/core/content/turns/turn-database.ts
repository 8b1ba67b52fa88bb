import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync, type StatementSync } from 'node:sqlite'
import { BelayError, toReport } from '../../../shared/errors.ts'
import { lstatOrNull } from '../../base/files/paths.ts'
import { eraseDeleted, inTransaction, isCorrupt, openDatabase, type OpenedDatabase } from '../../base/state/sqlite.ts'
import { TIMELINE_INDEXES } from './timeline-indexes.ts'

export const TURNS_FILE = 'turns.db'

// Text that users or agents wrote is stored as JSON, which can hold NULs and the bytes of a name that is not UTF-8.
// Deleted rows are overwritten, since prompts can hold secrets.
const SCHEMA = `
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS turns (
  n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, root_id TEXT NOT NULL, session TEXT NOT NULL,
  agent TEXT NOT NULL, started_ms REAL NOT NULL, data TEXT NOT NULL, totals TEXT);
CREATE INDEX IF NOT EXISTS turns_by_root ON turns (root_id, n);
CREATE INDEX IF NOT EXISTS turns_by_session ON turns (session, n);
CREATE INDEX IF NOT EXISTS running_turns ON turns (n) WHERE data ->> 'state' = 'running';
CREATE TABLE IF NOT EXISTS turn_keys (
  session TEXT NOT NULL, key TEXT NOT NULL, turn INTEGER NOT NULL, PRIMARY KEY (session, key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS steps (
  n INTEGER PRIMARY KEY AUTOINCREMENT, turn INTEGER NOT NULL, open_call TEXT, data TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS steps_by_turn ON steps (turn);
CREATE INDEX IF NOT EXISTS steps_by_call ON steps (open_call) WHERE open_call IS NOT NULL;
CREATE TABLE IF NOT EXISTS changes (
  n INTEGER PRIMARY KEY AUTOINCREMENT, root_id TEXT NOT NULL, sequence REAL NOT NULL, at_ms REAL NOT NULL,
  path TEXT NOT NULL, kind TEXT NOT NULL, turn INTEGER, step INTEGER, data TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS changes_by_path ON changes (root_id, path, n);
CREATE INDEX IF NOT EXISTS changes_by_save ON changes (root_id, sequence);
CREATE INDEX IF NOT EXISTS changes_by_turn ON changes (turn) WHERE turn IS NOT NULL;
CREATE INDEX IF NOT EXISTS deletions_by_path ON changes (root_id, path, n) WHERE data ->> 'after' IS NULL;
CREATE TABLE IF NOT EXISTS undo_marks (
  change INTEGER NOT NULL, root_id TEXT NOT NULL, sequence REAL NOT NULL, path TEXT NOT NULL, standing TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS undo_marks_by_change ON undo_marks (change);
CREATE TRIGGER IF NOT EXISTS drop_undo_marks AFTER DELETE ON changes
  BEGIN DELETE FROM undo_marks WHERE change = old.n; END;
CREATE TABLE IF NOT EXISTS transcripts (
  path TEXT NOT NULL, session TEXT NOT NULL, stamp TEXT, PRIMARY KEY (path, session)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS conversation_cuts (file TEXT PRIMARY KEY, data TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS deleted_prompts (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS shared_changes (
  turn INTEGER NOT NULL, change INTEGER NOT NULL, PRIMARY KEY (turn, change)) WITHOUT ROWID`

/** A project's turns, their steps, and the author of every saved change. It is part of the store. */
export class TurnDatabase {
  readonly #file: string
  readonly #statements = new Map<string, StatementSync>()
  #opened: OpenedDatabase | undefined

  constructor(storeFolder: string) {
    this.#file = join(storeFolder, TURNS_FILE)
  }

  /** Opening it would make the file. */
  get exists(): boolean {
    // A disk error must not pass for no file, or clean-up would drop what the turns hold.
    return this.#opened !== undefined || lstatOrNull(this.#file) !== null
  }

  /** Why turns that were recorded may not be readable now. While there is a reason, clean-up removes no snapshot. */
  problem(): BelayError | null {
    const fault = this.exists ? this.#open().fault : null
    const meanwhile = 'Saves and restores still work, and no snapshot is cleaned up'
    if (fault?.kind === 'newer_format') {
      const message = 'A newer Belay wrote the file of prompts, so they are neither shown nor recorded.'
      return new BelayError('newer_format', message, `${meanwhile}. Upgrade Belay to open it.`)
    }
    if (fault?.kind === 'in_memory') {
      // Try the file again next time, since the disk may have room by then.
      this.close()
      const message = `The file of prompts cannot be opened: ${toReport(fault.cause).message}`
      return new BelayError('io', message, `${meanwhile}. Check that the disk has room, and can be written.`)
    }
    if (!lstatOrNull(`${this.#file}.damaged`)) return null
    const hint = `${meanwhile}. Put ${this.#file} back from a backup if you have one. \`belay verify --forget\` then gives up on the rest.`
    return new BelayError('damaged', 'The file of prompts is damaged.', hint)
  }

  /** Reads every page. Damage is marked by an empty `.damaged` file, and the rows that can be read stay in use. */
  check(): void {
    if (!this.#isSound()) writeFileSync(`${this.#file}.damaged`, '', { flag: 'a' })
  }

  /** Gives up on a file that was set aside, and on this one if it is damaged. */
  discardDamaged(): void {
    if (!this.#isSound()) {
      this.close()
      for (const suffix of ['-wal', '-shm', '']) rmSync(this.#file + suffix, { force: true })
    }
    rmSync(`${this.#file}.damaged`, { force: true })
  }

  eraseDeleted(): void {
    eraseDeleted(this.#open().database)
  }

  /** Each statement is compiled once. */
  prepare(text: string): StatementSync {
    const statement = this.#statements.get(text) ?? this.#open().database.prepare(text)
    this.#statements.set(text, statement)
    return statement
  }

  transaction<T>(work: () => T): T {
    return inTransaction(this.#open().database, work)
  }

  close(): void {
    this.#opened?.database.close()
    this.#opened = undefined
    this.#statements.clear()
  }

  #isSound(): boolean {
    // A file that could not be opened is reported as that, and is not read.
    if (!this.exists || (this.#open().fault?.kind ?? 'set_aside') !== 'set_aside') return true
    try {
      // A connection of its own, since pages in memory hide damage to the file.
      using database = new DatabaseSync(this.#file, { readOnly: true, timeout: 5000 })
      return database.prepare('PRAGMA integrity_check(1)').get()?.integrity_check === 'ok'
    } catch (error) {
      if (isCorrupt(error)) return false
      throw error
    }
  }

  #open(): OpenedDatabase {
    return (this.#opened ??= openDatabase(this.#file, SCHEMA + TIMELINE_INDEXES))
  }
}
