import { accessSync, constants, mkdirSync } from 'node:fs'
import { delimiter, dirname, extname, isAbsolute, join } from 'node:path'
import { replaceFile } from '../core/files/durable.ts'
import { readSmallFile } from '../core/files/paths.ts'
import { userHome, type Environment } from '../core/home.ts'
import { socketAddress } from '../core/socket-address.ts'
import type { Agent } from '../shared/agents.ts'
import { launcherScript } from './launcher-script.ts'

/** Run from source, the command is in its own folder. Built, everything is in one. */
const COMMAND_ENTRY = join(import.meta.dirname, extname(import.meta.filename) === '.ts' ? '../cli/main.ts' : 'cli.js')

/** The one path that agents' settings name. It stays the same when Belay is upgraded or moved. */
export function launcherPath(home: string): string {
  return join(home, 'bin', 'belay')
}

/** Never change this text: Codex asks its user to review a hook again whenever its definition changes. */
export function hookCommandLine(home: string, agent: Agent): string {
  return `"${launcherPath(home).replace(/["$`\\]/g, '\\$&')}" hook ${agent} 2>/dev/null || true`
}

export function findProgram(name: string, env: Environment): string | null {
  const folders = [...(env.PATH ?? '').split(delimiter), '/usr/bin', '/bin'].filter((folder) => isAbsolute(folder))
  return folders.map((folder) => join(folder, name)).find(isExecutable) ?? null
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK)
    return true
  } catch {
    return false
  }
}

/** Points the launcher at the Belay that is running now, and returns its path. */
export function installLauncher(home: string, env: Environment): string {
  const file = launcherPath(home)
  const git = findProgram('git', env)
  const script = launcherScript({
    home,
    userHome: userHome(env),
    runtime: process.execPath,
    isElectron: process.versions['electron'] !== undefined,
    entry: COMMAND_ENTRY,
    socket: socketAddress(home),
    curl: findProgram('curl', env),
    gitFolder: git && dirname(git),
  })
  if (readSmallFile(file)?.toString() === script && isExecutable(file)) return file
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  replaceFile(file, script, { mode: 0o700 })
  return file
}
