import { AGENT_NAMES } from '../../../shared/agents.ts'
import { counted, oneLine } from '../../../shared/format.ts'
import { touchedBy } from '../../content/project/find-snapshot.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { turnById } from '../../content/turns/turns.ts'
import { savedUndo } from '../../history/restore/turn-standing.ts'
import { activeSessions, findSession, storeSession } from './sessions.ts'

const MOST_PATHS_TOLD = 30

export function agentWarnings(project: Project, root: Root): string[] {
  const atWork = activeSessions(project).filter(
    ({ root: path, phase }) => path === root.path && (phase.kind === 'working' || phase.kind === 'needs_input'),
  )
  return [...new Set(atWork.map(({ agent }) => AGENT_NAMES[agent]))].map(
    (name) => `${name} is at work here. It will be told what changed, but a command that is running will not wait.`,
  )
}

/** Tells a session what restores have changed since it was last told, and marks it as told. */
export function takeRestoreNews(project: Project, root: Root, key: string): string[] {
  const session = findSession(project, key)
  const newest = root.lastRestore()?.record.sequence ?? 0
  if (!session || newest <= session.knows_restore) return []
  const restores = root.snapshots().filter(({ record }) => record.restore && record.sequence > session.knows_restore)
  const paths = [...new Set(restores.flatMap((restore) => touchedBy(project, restore)))].toSorted()
  storeSession(project, { ...session, knows_restore: newest })
  if (paths.length === 0) return []
  const rest = paths.length > MOST_PATHS_TOLD ? `, and ${paths.length - MOST_PATHS_TOLD} more` : ''
  const names = paths.slice(0, MOST_PATHS_TOLD).map((path) => JSON.stringify(path))
  // A later restore of another kind may have taken an undo back.
  const other = restores.findIndex((restore) => !savedUndo(project, restore))
  const standing = other < 0 ? restores : restores.slice(0, other)
  const undone = [...new Set(standing.flatMap((restore) => savedUndo(project, restore)?.name ?? []))].toReversed()
  const turns = standing.flatMap(({ record }) => turnById(project.turns, record.restore?.target_id ?? '') ?? [])
  // An agent does not know Belay's ids, so it is reminded of its own prompts, and never shown another session's.
  const own = turns.flatMap((turn) =>
    turn.session === key && turn.prompt ? JSON.stringify(oneLine(turn.prompt, 100)) : [],
  )
  const yours = own.length > 0 ? ` That includes your work for the prompt ${[...new Set(own)].join(' and ')}.` : ''
  return [
    ...(undone.length > 0 ? [`Belay: changes of ${undone.join(' and ')} were undone.${yours}`] : []),
    `Belay: a restore has changed ${counted(paths.length, 'path')} in ${root.path}: ${names.join(', ')}${rest}. ` +
      'Read them again before you edit them, and do not redo what was taken back unless the user asks.',
  ]
}
