import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isAgent } from '../../shared/agents.ts'

// Hook events recorded from Claude Code 2.1.358, Codex 0.177.3, Gemini CLI 0.72.0 and Copilot CLI 1.0.102, run against
// a scripted model.

export const RECORDED = join(import.meta.dirname, 'recorded')

/** Those of the agents that Belay connects. The long ones about turns are listed apart. */
export function recordings({ ofTurns = false } = {}) {
  return readdirSync(RECORDED, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.jsonl') && !name.includes('transcript') && isAgent(agentOf(name)))
    .filter((name) => name.includes('turns-') === ofTurns)
    .toSorted()
}

/** The events of one recording, moved to a scratch project and home. */
export function recordedEvents(name, { dir, home }) {
  return readFileSync(join(RECORDED, name), 'utf8')
    .replaceAll('/home/dev/shop', dir)
    .replaceAll('/home/dev', home)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
}

export const agentOf = (name) => dirname(name)
