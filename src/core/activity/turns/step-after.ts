import type { StepInTurn } from '../../../shared/turns.ts'
import type { Project } from '../../content/project/project.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import { parseTurn, stepsOf, type StepRecord, type TurnRecord } from '../../content/turns/turns.ts'
import { showTurn } from './present.ts'

/** How many of an agent's turns may have been running at one time. */
const MOST_TURNS = 50
/** A snapshot and a step cut a long command at different lengths. */
const COMPARED_CHARACTERS = 200

/** The step that a snapshot was taken before. Null if it was taken for no agent's call, or that turn is gone. */
export function stepAfter(project: Project, snapshot: Snapshot): StepInTurn | null {
  const found = findStepAfter(project, snapshot)
  if (!found) return null
  const { id, state, steps } = showTurn(project, found.turn)
  const step = steps.find((each) => each.id === found.n)
  return step ? { turn: id, turn_is_running: state === 'running', step } : null
}

/** That step's turn and number. */
export function findStepAfter(
  project: Project,
  { metadata, record }: Snapshot,
): { turn: TurnRecord; n: number } | null {
  const { agent, command, timestamp } = metadata
  if (agent === null || command === null) return null
  const atMs = Date.parse(timestamp)
  const isIt = (step: StepRecord): boolean => {
    const text = step.type === 'shell' ? (step.command ?? '') : `${step.tool} ${step.command ?? ''}`.trim()
    return step.started_ms <= atMs && text.slice(0, COMPARED_CHARACTERS) === command.slice(0, COMPARED_CHARACTERS)
  }
  const [found] = project.turns
    .prepare(
      'SELECT n, data FROM turns WHERE root_id = ? AND agent = ? AND started_ms <= ? ORDER BY started_ms DESC LIMIT ?',
    )
    .all(record.root_id, agent, atMs, MOST_TURNS)
    .map(parseTurn)
    .filter(({ ended_ms }) => (ended_ms ?? Infinity) >= atMs)
    .flatMap((turn) => stepsOf(project.turns, turn.n).flatMap((step) => (isIt(step) ? { turn, n: step.n } : [])))
    .toSorted((a, b) => b.n - a.n)
  return found ?? null
}
