import { oneLine } from '../../../shared/format.ts'
import type { Metadata } from '../../../shared/snapshots.ts'
import { orNull } from '../../base/files/paths.ts'
import type { TurnDatabase } from '../../content/turns/turn-database.ts'
import { promptOf, turnById, withPrompt } from '../../content/turns/turns.ts'

const UNDONE_TURN = /^Before reverting [\w ]+'s turn (\S+)$/

/** A snapshot as the window shows it. An undo's checkpoint stores only its turn's id, so the prompt is looked up. */
export function shownSnapshot(database: TurnDatabase, stored: Metadata): Metadata {
  const metadata = withPrompt(database, stored)
  const id = stored.trigger === 'pre_restore' ? UNDONE_TURN.exec(stored.reason)?.[1] : undefined
  const turn = id === undefined ? null : orNull(() => turnById(database, id))
  const prompt = turn && promptOf(turn)
  return prompt ? { ...metadata, reason: `Before undoing “${oneLine(prompt, 100)}”` } : metadata
}
