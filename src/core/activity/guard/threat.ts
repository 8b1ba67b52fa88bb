import { basename, dirname, join } from 'node:path'
import { realPath } from '../../base/files/paths.ts'
import { findingsOf, type Assessment } from '../../content/assess/assess.ts'
import { toAssessment, type Finding } from '../../content/assess/findings.ts'
import type { ToolCall } from '../sessions/agent-event.ts'

/** What a destructive call may destroy. The links on the way to each of its `paths` are resolved. */
export type Threat = Omit<Assessment, 'verdict' | 'reason'>

export const MOST_PATHS = 1000

/** A call whose command has been parsed. The service does that once, and each project applies its own patterns. */
export interface ClassifiedCall extends ToolCall {
  readonly findings: readonly Finding[]
}

export function classify(call: ToolCall, home: string): ClassifiedCall {
  if (call.effect.type !== 'shell') return { ...call, findings: [] }
  const { command, dir, isPowerShell } = call.effect
  return { ...call, findings: findingsOf(command, { cwd: dir, home, isPowerShell }) }
}

/** Null unless the call is plainly destructive. */
export function threatOf({ effect, findings }: ClassifiedCall, patterns: readonly string[] = []): Threat | null {
  const { verdict, reason: _, ...threat } = toAssessment(findings, patterns)
  if (effect.type === 'edit' && effect.deleted.length > 0)
    return { ...threat, paths: resolveLinks(effect.deleted), sparesIgnored: false }
  if (effect.type !== 'shell' || verdict !== 'destructive') return null
  return {
    ...threat,
    paths: resolveLinks(threat.paths),
    pathsAreComplete: threat.pathsAreComplete && threat.paths.length <= MOST_PATHS,
    destroysGitData: threat.destroysGitData || (/\bgit\b/.test(effect.command) && /\breset\b/.test(effect.command)),
  }
}

/** Returns each path both with and without its last link resolved: a command may remove a link or write through it. */
export function resolveLinks(paths: readonly string[]): string[] {
  const usable = paths.filter((path) => !path.includes('\0')).slice(0, MOST_PATHS)
  return [...new Set(usable.flatMap((path) => [join(realPath(dirname(path)), basename(path)), realPath(path)]))]
}
