import { isAbsolute } from 'node:path'
import type { AgentEvent } from '../../core/agents/agent-event.ts'
import { checkpointsDisabled } from '../../core/home.ts'
import type { Agent } from '../../shared/agents.ts'
import { parseFields, text } from '../fields.ts'
import type { AgentEnvironment } from '../hook-protocol.ts'
import type { Adapter } from './adapter.ts'
import { claude } from './claude.ts'
import { codex } from './codex.ts'
import { gemini } from './gemini.ts'

const ADAPTERS: Readonly<Record<Agent, Adapter>> = { claude, codex, gemini }

function absolutePath(value: unknown): string | null {
  const path = text(value)
  return path && isAbsolute(path) && !path.includes('\0') && path.length < 4096 ? path : null
}

/** Null for anything that is not a hook event. */
export function readEvent(agent: Agent, json: string, env: AgentEnvironment): AgentEvent | null {
  const all = parseFields(json)
  const name = text(all?.hook_event_name)
  const cwd = absolutePath(all?.cwd) ?? absolutePath(env.PWD)
  if (!all || !name || !cwd) return null

  const adapter = ADAPTERS[agent]
  const sessionId = text(all.session_id)?.slice(0, 200) ?? 'unnamed'
  const payload = { name, all, cwd, sessionId, env }
  return {
    agent,
    name,
    sessionId,
    isSubagent: text(all.agent_id) !== undefined,
    cwd,
    launchDir: agent === 'claude' ? absolutePath(env.CLAUDE_PROJECT_DIR) : null,
    transcript: absolutePath(all.transcript_path),
    compactsAt: adapter.compactsAt?.(payload) ?? null,
    checkpointsDisabled: checkpointsDisabled(env),
    happening: adapter.happening(payload),
    tasks: adapter.tasks(payload),
  }
}

/** Whether an answer to this event reaches the agent's main conversation. */
export function canBeTold({ agent, name, isSubagent }: AgentEvent): boolean {
  return !isSubagent && ADAPTERS[agent].listensAt.includes(name)
}

/** The hook's output. It adds context, and never approves or blocks anything. */
export function hookAnswer({ name }: AgentEvent, messages: readonly string[]): string {
  if (messages.length === 0) return ''
  return `${JSON.stringify({ hookSpecificOutput: { hookEventName: name, additionalContext: messages.join('\n\n') } })}\n`
}
