import type { CONNECTION_METHODS } from '../shared/connections.ts'
import type { Handlers } from '../shared/methods.ts'
import type { ProjectContext } from './project-context.ts'

export const connectionHandlers: Handlers<typeof CONNECTION_METHODS, ProjectContext> = {}
