import { spawn } from 'node:child_process'
import { existsSync } from 'node:fs'
import { constants, setPriority } from 'node:os'
import { parse } from 'node:path'
import { resolveHome, type Environment } from '../../core/base/home.ts'
import { tryLock } from '../../core/base/state/lock.ts'
import type { Project } from '../../core/content/project/project.ts'
import { Registry } from '../../core/content/project/registry.ts'
import { catchUp } from '../../core/history/backlog/catch-up.ts'
import { keepConversations } from '../../integrations/conversations/keep.ts'
import { COMMAND_ENTRY } from '../../integrations/launcher/launcher.ts'
import { OpenProject } from './open-project.ts'

// With no service, waiting files and long transcripts are saved by a process of their own, so that no hook or command waits for them.

/** Starts that process, unless one is running. If it fails to start, the next hook or command tries again. */
export function startCatchUp(project: Project): void {
  const free = tryLock(project.layout.catchUpLock)
  if (!free) return
  free.release()
  project.persistScans()
  const env = { ...project.env, BELAY_HOME: project.home, ELECTRON_RUN_AS_NODE: '1' }
  // Detach from the agent's streams, which it would wait on, and from the project's folder, which may get deleted.
  const options = { cwd: parse(project.home).root, env, detached: true, stdio: 'ignore', windowsHide: true } as const
  spawn(process.execPath, [COMMAND_ENTRY, '--catch-up', project.path], options)
    .on('error', () => undefined)
    .unref()
}

export async function runCatchUp(projectPath: string, env: Environment): Promise<void> {
  const home = resolveHome(env)
  const registration = new Registry(home).find(projectPath)?.registration
  if (!registration) return
  setPriority(constants.priority.PRIORITY_BELOW_NORMAL)
  const opened = new OpenProject({ home, registration, env, emit: () => undefined })
  const { project } = opened
  const lock = tryLock(project.layout.catchUpLock)
  try {
    for (const root of lock ? project.roots() : []) if (root.backlog.isDue) await catchUp(project, root)
    if (lock) await keepConversations(project)
  } finally {
    // Closing writes caches, which would put back the folder of a project that has just been removed.
    if (existsSync(project.layout.store)) await opened.close()
    lock?.release()
  }
}
