import { join } from 'node:path'
import type { StatementSync } from 'node:sqlite'
import { inTransaction, openDatabase, type OpenedDatabase } from '../../base/state/sqlite.ts'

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

  /** Why the file's earlier content is not available, if it has been opened and is not. */
  get fault(): OpenedDatabase['fault'] {
    return this.#opened?.fault ?? null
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

  #open(): OpenedDatabase {
    return (this.#opened ??= openDatabase(this.#file, SCHEMA))
  }
}
