export const AGENTS = ['claude', 'codex', 'gemini'] as const
export type Agent = (typeof AGENTS)[number]

export const AGENT_NAMES: Readonly<Record<Agent, string>> = {
  claude: 'Claude Code',
  codex: 'Codex',
  gemini: 'Gemini CLI',
}

export function isAgent(name: unknown): name is Agent {
  return AGENTS.some((agent) => agent === name)
}

/** The name under which agents know Belay's MCP server. */
export const MCP_SERVER_NAME = 'belay'

/** MCP tools that can neither change the project's files nor weaken its protection, so `connect` may pre-approve them. */
export const HARMLESS_MCP_TOOLS = [
  'checkpoint',
  'list',
  'diff',
  'restore_plan',
  'status',
  'handoff',
  'tasks',
  'task_add',
  'task_update',
  'chunk_approve',
  'chunk_reject',
] as const
