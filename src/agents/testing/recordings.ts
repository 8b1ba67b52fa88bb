import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'

// Hook events recorded from Claude Code 2.1.358, Codex 0.177.3 and Gemini CLI 0.72.0, run against a scripted model.

export const RECORDED = join(import.meta.dirname, 'recorded')

export function recordings() {
  return readdirSync(RECORDED, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.jsonl') && !name.includes('transcript'))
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
