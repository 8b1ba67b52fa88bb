import type { Tool } from '../tool.ts'

export const CHUNK_TOOLS: readonly Tool[] = []
