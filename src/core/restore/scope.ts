import { PROJECT_SETTINGS_PATH } from '../config/settings-file.ts'
import { ancestorPaths } from '../files/paths.ts'
import { databaseOf } from '../files/databases.ts'

/** Which paths a restore may touch. */
export interface Scope {
  readonly covers: (path: string) => boolean
  /** Whether it covers something below this path. */
  readonly reachesInto: (path: string) => boolean
  /** Why this path stays as it is although it differs, or null. */
  readonly spares: (path: string) => string | null
  /** Paths that the user asked for by name. */
  readonly named: readonly string[]
}

const AGENT_SETTINGS = "An agent's settings, so that it stays connected"

/** Rewinding these would switch protection off or break running work. They do come back if missing. */
const SPARED: ReadonlyMap<string, string> = new Map([
  [PROJECT_SETTINGS_PATH, "Belay's own settings"],
  ['.agneto', "Agneto's own records"],
  ['.claude/settings.json', AGENT_SETTINGS],
  ['.claude/settings.local.json', AGENT_SETTINGS],
  ['.codex/hooks.json', AGENT_SETTINGS],
  ['.codex/config.toml', AGENT_SETTINGS],
  ['.gemini/settings.json', AGENT_SETTINGS],
  ['.mcp.json', AGENT_SETTINGS],
])

const selfAndAncestors = (path: string): string[] => [path, ...ancestorPaths(path)]

/** These paths and everything below them. No paths means the whole root. */
export function scopeOfPaths(paths: readonly string[]): Scope {
  const named = paths.includes('') ? [] : paths
  const chosen = new Set(named.flatMap((path) => [path, databaseOf(path) ?? path]))
  const above = new Set(named.flatMap((path) => [...ancestorPaths(path)]))
  return {
    named,
    covers: (path) =>
      named.length === 0 ||
      chosen.has(databaseOf(path) ?? path) ||
      selfAndAncestors(path).some((part) => chosen.has(part)),
    reachesInto: (path) => above.has(path),
    spares: (path) => {
      // Naming a folder above a spared path does not name that path.
      for (const part of selfAndAncestors(path)) {
        if (chosen.has(part)) return null
        const reason = part === '.git' || part.endsWith('/.git') ? "Git's link to its data" : SPARED.get(part)
        if (reason) return reason
      }
      return null
    },
  }
}

/** Exactly the paths that an earlier restore touched, so that work done elsewhere since then stays. */
export function scopeOfTouched(paths: readonly string[]): Scope {
  const chosen = new Set(paths.flatMap((path) => [path, databaseOf(path) ?? path]))
  const above = new Set(paths.flatMap((path) => [...ancestorPaths(path)]))
  return {
    named: [],
    covers: (path) => chosen.has(path) || chosen.has(databaseOf(path) ?? path),
    reachesInto: (path) => above.has(path),
    spares: () => null,
  }
}
