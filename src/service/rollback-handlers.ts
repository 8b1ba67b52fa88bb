import type { Handlers } from '../shared/methods.ts'
import type { ROLLBACK_METHODS } from '../shared/rollback.ts'
import type { ProjectContext } from './project-context.ts'

export const rollbackHandlers: Handlers<typeof ROLLBACK_METHODS, ProjectContext> = {}
