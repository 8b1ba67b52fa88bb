import { z } from 'zod'
import { AGENTS, type Agent } from './agents.ts'
import { inRoot } from './api-fields.ts'
import { returns } from './methods.ts'

/** `waiting` is installed but not yet heard from. `broken` was connected, and cannot work as things stand. */
export type ConnectionState = 'not_connected' | 'waiting' | 'connected' | 'broken'

export interface Missing {
  readonly message: string
  /** What to do next. */
  readonly hint: string
}

export interface AgentStatus {
  readonly agent: Agent
  /** Its command or its settings folder is on this machine. */
  readonly found: boolean
  readonly state: ConnectionState
  readonly missing: readonly Missing[]
  /** Connecting again would mend some of what is missing. */
  readonly repairable: boolean
  readonly last_event_at: string | null
  readonly task_tools: boolean
}

export type ConnectionAction = 'connect' | 'disconnect'

export interface SettingsChange {
  /** Relative to the project for a file inside it, else absolute. */
  readonly path: string
  readonly change: 'create' | 'edit' | 'delete'
  /** What Belay keeps in this file. */
  readonly summary: string
  readonly before: string | null
  readonly after: string | null
}

export interface ConnectionPlan {
  readonly agent: Agent
  readonly action: ConnectionAction
  /** The hooks also go in the user's own settings. */
  readonly user: boolean
  readonly files: readonly SettingsChange[]
  readonly notes: readonly string[]
  readonly token: string
}

const request = z.strictObject({
  agent: z.enum(AGENTS),
  action: z.enum(['connect', 'disconnect']),
  /** Left out: as it was last time, or as the agent needs. */
  user: z.boolean().optional(),
  /** The caller's value of the agent's `CONFIG_VARIABLES` entry, which a running service may not share. */
  config_home: z.string().min(1).optional(),
})

export type ConnectionRequest = z.output<typeof request>

/** The variable that moves each agent's user-level settings. */
export const CONFIG_VARIABLES: Readonly<Record<Agent, string>> = {
  claude: 'CLAUDE_CONFIG_DIR',
  codex: 'CODEX_HOME',
  gemini: 'GEMINI_CLI_HOME',
}

export const CONNECTION_STATE_LABELS: Readonly<Record<ConnectionState, string>> = {
  not_connected: 'Not connected',
  waiting: 'Waiting for first event',
  connected: 'Connected',
  broken: 'Needs attention',
}

export const CONNECTION_METHODS = {
  'agents.list': returns<readonly AgentStatus[]>()(inRoot({})),
  'agents.plan': returns<ConnectionPlan>()(inRoot({ request })),
  /** With a plan's token, it refuses if the files have changed since that plan. */
  'agents.apply': returns<{ readonly plan: ConnectionPlan; readonly status: AgentStatus }>()(
    inRoot({ request, token: z.string().optional() }),
  ),
}
