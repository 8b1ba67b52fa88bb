import type { Agent } from '../../shared/agents.ts'
import type { Project } from '../project/project.ts'
import type { StateValue } from '../state/state-database.ts'

/** When a hook event of this agent last reached this project, in milliseconds since the epoch. */
export function lastEventAtMs(project: Project, agent: Agent): StateValue<number | null> {
  return project.state.value<number | null>(`agents/${agent}/last_event`, null)
}
