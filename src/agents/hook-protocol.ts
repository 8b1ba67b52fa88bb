// What the launcher, the `hook` command and the socket agree on.

/** An agent waits this long for a save, and no longer. */
export const HOOK_DEADLINE_MS = 10_000

export const LARGEST_HOOK_EVENT_BYTES = 64 * 1024 * 1024

/** The part of an agent's environment that matters to Belay. Each variable travels as a header. */
export const FORWARDED_VARIABLES = [
  'DISABLE_CHECKPOINTS',
  'PWD',
  'CLAUDE_PROJECT_DIR',
  'CLAUDE_CODE_TASK_LIST_ID',
  'CLAUDE_CODE_AUTO_COMPACT_WINDOW',
] as const

export type AgentEnvironment = { readonly [Name in (typeof FORWARDED_VARIABLES)[number]]?: string }

export function headerFor(variable: string): string {
  return `belay-env-${variable.toLowerCase().replaceAll('_', '-')}`
}

export function agentEnvironment(read: (variable: string) => string | undefined): AgentEnvironment {
  return Object.fromEntries(FORWARDED_VARIABLES.flatMap((name) => (read(name) ? [[name, read(name)]] : [])))
}
