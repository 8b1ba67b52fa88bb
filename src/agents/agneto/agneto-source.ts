import type { Project } from '../../core/project/project.ts'

export class AgnetoSource {
  readonly project: Project

  constructor(project: Project) {
    this.project = project
  }

  /** `isWatching` is false for a command that runs with no service. */
  follow(_look: { readonly maySave: boolean; readonly isWatching: boolean }): Promise<void> {
    return Promise.resolve()
  }
}
