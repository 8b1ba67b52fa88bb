import type { Effect } from '../../core/activity/sessions/agent-event.ts'
import { usualWindowsPath } from '../../core/base/files/paths.ts'
import { pathsOn } from '../../core/base/home.ts'
import { quote } from '../../shared/shell-word.ts'
import { items, text, type Fields } from './fields.ts'

// What a tool call may do to files, whichever agent makes it.

export interface Tool {
  readonly name: string
  readonly input: Fields
  readonly cwd: string
  readonly platform: NodeJS.Platform
}

const SHELLS = /^(bash|powershell|shell|run_?in_?terminal|run_?terminal_?(command|cmd)|run_shell_command)$/i

const EXCERPT_LENGTH = 500

export const isShellTool = (name: string): boolean => SHELLS.test(name)

/** Resolves a path that a tool was given. */
export function resolveFor({ cwd, platform }: Tool, path: string): string {
  return pathsOn(platform).resolve(cwd, platform === 'win32' ? usualWindowsPath(path) : path)
}

export function shellEffect(command: unknown, dir: string, isPowerShell: boolean): Effect {
  const words = items(command).map((word) => quote(String(word)))
  const line = text(command) ?? text(words.join(' '))
  return line === undefined
    ? { type: 'unknown' }
    : { type: 'shell', command: line, dir, ...(isPowerShell && { isPowerShell }) }
}

export function editEffect(tool: Tool, path: unknown): Effect {
  const file = text(path)
  if (file === undefined) return { type: 'unknown' }
  const excerpt = text(tool.input.new_string ?? tool.input.content)?.slice(0, EXCERPT_LENGTH)
  return { type: 'edit', paths: [resolveFor(tool, file)], deleted: [], ...(excerpt && { excerpt }) }
}

/** For a patch in the format of `apply_patch`. */
export function patchEffect(tool: Tool, patch: string): Effect {
  const named = Array.from(
    patch.matchAll(/^\s*\*\*\* (Add File|Update File|Delete File|Move to): (.+)$/gm),
    (match) => ({
      isDeleted: match[1] === 'Delete File',
      path: resolveFor(tool, match[2]?.trim() ?? ''),
    }),
  )
  if (named.length === 0) return { type: 'unknown' }
  const deleted = named.filter(({ isDeleted }) => isDeleted).map(({ path }) => path)
  return { type: 'edit', paths: named.map(({ path }) => path), deleted }
}
