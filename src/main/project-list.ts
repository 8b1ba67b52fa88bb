import type { ServiceEvent } from '../shared/events.ts'
import type { ProjectSummary } from '../shared/projects.ts'

/** The projects as they stand, kept from the service's events. */
export class ProjectList {
  /** Null marks a removal, so that a list which was asked for earlier cannot bring the project back. */
  #byId = new Map<string, ProjectSummary | null>()

  get all(): ProjectSummary[] {
    return [...this.#byId.values()].filter((project) => project !== null)
  }

  /** Events that came while the list was on its way may be newer than it, so they win. */
  load(listed: readonly ProjectSummary[]): void {
    this.#byId = new Map([...listed.map((project) => [project.id, project] as const), ...this.#byId])
  }

  apply(event: ServiceEvent): void {
    if (event.type === 'project') this.#byId.set(event.project.id, event.project)
    if (event.type === 'project-removed') this.#byId.set(event.project_id, null)
  }
}
