import type { Tool } from '../tool.ts'

export const ROLLBACK_TOOLS: readonly Tool[] = []
