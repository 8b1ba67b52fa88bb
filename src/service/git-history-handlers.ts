import type { GIT_HISTORY_METHODS } from '../shared/git-history.ts'
import type { Handlers } from '../shared/methods.ts'
import type { ProjectContext } from './project-context.ts'

export const gitHistoryHandlers: Handlers<typeof GIT_HISTORY_METHODS, ProjectContext> = {}
