import type { Certainty } from '../../../shared/turns.ts'
import { sameFile, type FileEntry } from '../store/folder.ts'
import type { ObjectDatabase } from '../store/object-database.ts'
import type { Oid } from '../store/objects.ts'
import type { TurnDatabase } from './turn-database.ts'

// Each path that differs between two successive snapshots is one row here, with its author.

/** How firmly a call points at a path, from the strongest: by its name, by a folder above it, by the agent's report. */
export const STRENGTHS = ['named', 'folder', 'reported', 'possible'] as const

/** A call that could have made a change. `turn` is null for someone who has none. */
export interface Candidate {
  readonly turn: number | null
  readonly step: number | null
  /** `unapproved` counts for nothing until the call's end shows that it ran. */
  readonly strength: (typeof STRENGTHS)[number] | 'unapproved'
}

export interface Authorship {
  /** `git` is a branch switch, a merge or a pull. It has a turn and a step if one of them ran it. */
  readonly kind: 'agent' | 'shared' | 'outside' | 'belay' | 'git'
  readonly turn: number | null
  /** Null if several of the turn's calls were open. */
  readonly step: number | null
  readonly certainty: Certainty | null
  readonly candidates: readonly Candidate[]
}

export interface ChangeRecord extends Authorship {
  readonly n: number
  readonly root_id: string
  /** The snapshot that first held `after`. It may have been deleted since. */
  readonly sequence: number
  readonly at_ms: number
  readonly path: string
  /** The two are the same while a large file's new content waits to be saved. */
  readonly before: FileEntry | null
  readonly after: FileEntry | null
  readonly added: number
  readonly removed: number
  readonly binary: boolean
  /** The file's ctime. For a deletion, that of the nearest folder above it. */
  readonly changed_real_ms: number | null
  /** The ids of its content that went with a snapshot that the user deleted. */
  readonly erased?: readonly Oid[]
}

export const CHANGE_COLUMNS = 'n, root_id, sequence, at_ms, path, kind, turn, step, data'

export function parseChange(row: Record<string, unknown>): ChangeRecord {
  const { n, root_id, sequence, at_ms, kind, turn, step } = row
  const columns = { n, root_id, sequence, at_ms, path: JSON.parse(String(row.path)) as string, kind, turn, step }
  // A search parses every row, and spreading takes several times as long.
  return Object.assign(JSON.parse(String(row.data)) as ChangeRecord, columns)
}

function select(database: TurnDatabase, where: string, ...values: (string | number)[]): ChangeRecord[] {
  return database
    .prepare(`SELECT ${CHANGE_COLUMNS} FROM changes WHERE ${where} ORDER BY n`)
    .all(...values)
    .map(parseChange)
}

/** Oldest first, as all of these are. It includes what the turn changed through git. */
export const changesOfTurn = (database: TurnDatabase, turn: number): ChangeRecord[] =>
  select(database, 'turn = ?', turn)

export const sharedChangesOf = (database: TurnDatabase, turn: number): ChangeRecord[] =>
  select(database, 'n IN (SELECT change FROM shared_changes WHERE turn = ?)', turn)

/** `afterN` skips the changes up to that one. */
export const changesOfPath = (database: TurnDatabase, rootId: string, path: string, afterN = 0): ChangeRecord[] =>
  select(database, 'root_id = ? AND path = ? AND n > ?', rootId, JSON.stringify(path), afterN)

/** The changes of the snapshots after `from`, up to and including `to`. */
export const changesBetween = (database: TurnDatabase, rootId: string, from: number, to = Infinity): ChangeRecord[] =>
  select(database, 'root_id = ? AND sequence > ? AND sequence <= ?', rootId, from, to)

/** Every change after that one, read a page at a time so that the caller may pause. */
export function* changesAfter(database: TurnDatabase, afterN: number): Generator<ChangeRecord> {
  const page = database.prepare(`SELECT ${CHANGE_COLUMNS} FROM changes WHERE n > ? ORDER BY n LIMIT 500`)
  for (let rows = page.all(afterN); rows.length > 0; rows = page.all(Number(rows.at(-1)?.n)))
    yield* rows.map(parseChange)
}

/** False once a version has gone with a deleted checkpoint, or with the snapshots that alone held it. */
export function hasContent(
  objects: ObjectDatabase,
  { before, after }: Pick<ChangeRecord, 'before' | 'after'>,
): boolean {
  const isStored = ({ oid }: FileEntry): boolean => objects.has(oid) || objects.hasLoose(oid)
  const hasBoth = (): boolean => [before, after].every((entry) => !entry || isStored(entry))
  if (hasBoth()) return true
  // Another process may have just saved it.
  objects.refresh()
  return hasBoth()
}

export function markErased(database: TurnDatabase, { n, erased = [] }: ChangeRecord, oids: readonly Oid[]): void {
  const update = database.prepare("UPDATE changes SET data = json_set(data, '$.erased', json(?)) WHERE n = ?")
  if (oids.length > 0) update.run(JSON.stringify([...erased, ...oids]), n)
}

/** Whether it stands for a large file whose new content has not been saved. */
export const isWaiting = ({ before, after, binary }: ChangeRecord): boolean => binary && sameFile(before, after)

export function nextChangeOf(
  database: TurnDatabase,
  rootId: string,
  path: string,
  afterN: number,
): ChangeRecord | undefined {
  const next = 'n = (SELECT n FROM changes WHERE root_id = ? AND path = ? AND n > ? ORDER BY n LIMIT 1)'
  return select(database, next, rootId, JSON.stringify(path), afterN).at(0)
}

export function nextDeletionOf(
  database: TurnDatabase,
  rootId: string,
  path: string,
  afterN: number,
): ChangeRecord | undefined {
  const next = `n = (SELECT n FROM changes INDEXED BY deletions_by_path
    WHERE root_id = ? AND path = ? AND n > ? AND data ->> 'after' IS NULL ORDER BY n LIMIT 1)`
  return select(database, next, rootId, JSON.stringify(path), afterN).at(0)
}

export function lastChangeOf(database: TurnDatabase, rootId: string, path: string): ChangeRecord | undefined {
  const row = database
    .prepare(`SELECT ${CHANGE_COLUMNS} FROM changes WHERE root_id = ? AND path = ? ORDER BY n DESC LIMIT 1`)
    .get(rootId, JSON.stringify(path))
  return row && parseChange(row)
}

/** Adds changes, or replaces those that have a number. */
export function putChanges(
  database: TurnDatabase,
  changes: readonly (Omit<ChangeRecord, 'n'> & { n?: number })[],
): void {
  if (changes.length === 0) return
  database.transaction(() => {
    const turns = new Set<number | null>()
    const grown = new Set<number>()
    for (const { n = null, root_id, sequence, at_ms, path, kind, turn, step, ...data } of changes) {
      const [old] = n === null ? [] : select(database, 'n = ?', n)
      for (const candidate of old?.candidates ?? [])
        database.prepare('DELETE FROM shared_changes WHERE turn = ? AND change = ?').run(candidate.turn, n)
      const { lastInsertRowid } = database
        .prepare('INSERT OR REPLACE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)')
        .run(n, root_id, sequence, at_ms, JSON.stringify(path), kind, turn, step, JSON.stringify(data))
      for (const candidate of kind === 'shared' ? strongest(data.candidates) : [])
        if (candidate.turn !== null)
          database.prepare('INSERT OR IGNORE INTO shared_changes VALUES (?, ?)').run(candidate.turn, lastInsertRowid)
      turns.add(turn).add(old?.turn ?? null)
      if (kind === 'agent' && turn !== null && old?.turn !== turn) grown.add(turn)
    }
    // A turn that goes on after an undo is no longer undone.
    for (const turn of grown)
      database
        .prepare(
          "UPDATE turns SET data = json_set(data, '$.undone_ms', NULL) WHERE n = ? AND data ->> 'undone_ms' NOTNULL",
        )
        .run(turn)
    for (const turn of turns)
      if (turn !== null) database.prepare('UPDATE turns SET totals = NULL WHERE n = ?').run(turn)
  })
}

/** The candidates that decide a change's author. */
export function strongest(candidates: readonly Candidate[]): Candidate[] {
  const best = STRENGTHS.find((strength) => candidates.some((candidate) => candidate.strength === strength))
  return candidates.filter(({ strength }) => strength === best)
}
