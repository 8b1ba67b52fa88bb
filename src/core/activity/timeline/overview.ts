import { AGENTS } from '../../../shared/agents.ts'
import { lossStateOf } from '../../../shared/loss.ts'
import type { Metadata, Trigger } from '../../../shared/snapshots.ts'
import type { TimelineOverview } from '../../../shared/timeline.ts'
import { orNull } from '../../base/files/paths.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { parseTurn } from '../../content/turns/turns.ts'
import { SILENT_FOR_MS } from '../turns/present.ts'

const RECENT_SNAPSHOTS = 50
const RECENT_CHECKPOINTS = 200
const RECENT_TURNS = 50

export function timelineOverview(project: Project, root: Root): TimelineOverview {
  const snapshots = root.snapshots().map(({ metadata }) => metadata)
  const triggers: Partial<Record<Trigger, number>> = {}
  for (const { trigger } of snapshots) triggers[trigger] = (triggers[trigger] ?? 0) + 1
  const nowMs = project.clock.now()
  const lost = snapshots.find((each) => each.loss?.alarming && lossStateOf(each, nowMs) === 'open')
  const anyTurn = project.turns.prepare('SELECT 1 FROM turns WHERE root_id = ? AND agent = ? LIMIT 1')
  return { agents: AGENTS.filter((agent) => anyTurn.get(root.id, agent)), triggers, open_loss_id: lost?.id ?? null }
}

/** The newest snapshots and checkpoints, with those of `ids` that exist. Newest first. */
export function recentSnapshots(root: Root, ids: readonly string[]): Metadata[] {
  const named = new Set(ids)
  let checkpoints = 0
  return root
    .snapshots()
    .map(({ metadata }) => metadata)
    .filter(
      ({ id, kind }, index) =>
        (kind === 'checkpoint' && ++checkpoints <= RECENT_CHECKPOINTS) || index < RECENT_SNAPSHOTS || named.has(id),
    )
}

/** How many sessions are in the middle of a turn. It never fails, since a project's status depends on it. */
export function agentsAtWork(project: Project): number {
  const rows = orNull(() =>
    project.turns
      .prepare(
        `SELECT n, data FROM (SELECT n, data FROM turns ORDER BY n DESC LIMIT ${RECENT_TURNS})
         WHERE data ->> '$.state' = 'running'`,
      )
      .all(),
  )
  const running = (rows ?? []).map(parseTurn).filter(({ seen_ms }) => project.clock.now() - seen_ms <= SILENT_FOR_MS)
  return new Set(running.map(({ session }) => session)).size
}
