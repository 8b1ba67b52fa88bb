import type { CHUNK_METHODS } from '../shared/chunks.ts'
import type { Handlers } from '../shared/methods.ts'
import type { ProjectContext } from './project-context.ts'

export const chunkHandlers: Handlers<typeof CHUNK_METHODS, ProjectContext> = {}
