import { sameFile } from '../store/folder.ts'
import { changesOfTurn, isWaiting, type ChangeRecord } from './changes.ts'
import type { TurnDatabase } from './turn-database.ts'
import { turnByNumber, updateTurn } from './turns.ts'

// Whether each change is still in the files. The marks are a log, so that a restore can return to an earlier state.

/** `restored`: a restore went back to before it. `spared`: an undo left it by design, as it does a build product. */
export type Standing = 'in' | 'undone' | 'restored' | 'spared'

export interface Mark {
  readonly change: number
  /** Where its file was when it was marked. */
  readonly path: string
  readonly standing: Standing
}

/** `asOf` is a snapshot's sequence. */
export function standingOf(database: TurnDatabase, change: number, asOf = Infinity): Standing {
  const row = database
    .prepare('SELECT standing FROM undo_marks WHERE change = ? AND sequence < ? ORDER BY rowid DESC LIMIT 1')
    .get(change, asOf)
  return (row?.standing as Standing | undefined) ?? 'in'
}

export const isTakenOut = (database: TurnDatabase, { n }: ChangeRecord): boolean =>
  ['undone', 'restored'].includes(standingOf(database, n))

/** The changes that have been marked since a snapshot. */
export function markedSince(database: TurnDatabase, rootId: string, sequence: number): Omit<Mark, 'standing'>[] {
  return database
    .prepare('SELECT DISTINCT change, path FROM undo_marks WHERE root_id = ? AND sequence >= ?')
    .all(rootId, sequence)
    .map(({ change, path }) => ({ change: Number(change), path: JSON.parse(String(path)) as string }))
}

/** `sequence` is that of the checkpoint before the restore that made these marks true. */
export function putMarks(
  database: TurnDatabase,
  marks: readonly Mark[],
  { rootId, sequence, atMs }: { rootId: string; sequence: number; atMs: number },
): void {
  database.transaction(() => {
    const turns = new Set<number>()
    for (const { change, path, standing } of marks) {
      const row = database.prepare('SELECT turn FROM changes WHERE n = ?').get(change)
      if (!row || standingOf(database, change) === standing) continue
      database
        .prepare('INSERT INTO undo_marks VALUES (?, ?, ?, ?, ?)')
        .run(change, rootId, sequence, JSON.stringify(path), standing)
      if (row.turn !== null) turns.add(Number(row.turn))
    }
    for (const turn of turns) {
      const undone_ms = isWhollyUndone(database, turn) ? (turnByNumber(database, turn)?.undone_ms ?? atMs) : null
      updateTurn(database, turn, () => ({ undone_ms }))
    }
  })
}

function isWhollyUndone(database: TurnDatabase, turn: number): boolean {
  const own = changesOfTurn(database, turn).filter(({ kind }) => kind === 'agent')
  const { in: left = [], undone = [] } = Object.groupBy(own, ({ n }) => standingOf(database, n))
  // A file that the turn made and deleted again needs no undo.
  const cancelsOut = (changes: readonly ChangeRecord[]): boolean =>
    !changes.some(isWaiting) && sameFile(changes[0]?.before ?? null, changes.at(-1)?.after ?? null)
  return (
    undone.length > 0 &&
    Map.groupBy(left, ({ path }) => path)
      .values()
      .every(cancelsOut)
  )
}
