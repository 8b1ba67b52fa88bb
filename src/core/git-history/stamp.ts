import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { unlessGone } from '../files/paths.ts'
import { repositoryAt } from '../git/repository.ts'

export function subfolders(folder: string): string[] {
  const entries = unlessGone(() => readdirSync(folder, { withFileTypes: true })) ?? []
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name))
}

const withSubfolders = (folder: string): string[] => [folder, ...subfolders(folder).flatMap(withSubfolders)]

/** Git renames each ref into place, so the folders that hold refs show every change. */
export function pathsToWatch(workFolder: string): string[] {
  const repository = repositoryAt(workFolder)
  if (!repository) return [join(workFolder, '.git'), join(workFolder, '.git', 'HEAD')]
  const { commonFolder } = repository
  const names = ['HEAD', 'packed-refs', 'config', 'shallow', 'logs/refs/stash', 'reftable', 'worktrees']
  return [
    ...names.map((name) => join(commonFolder, name)),
    ...withSubfolders(join(commonFolder, 'refs')),
    ...subfolders(join(commonFolder, 'worktrees')).map((folder) => join(folder, 'HEAD')),
  ]
}

export function stampOf(paths: readonly string[]): string {
  const stamps = paths.map((path) => {
    try {
      const stats = statSync(path, { throwIfNoEntry: false })
      return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : '-'
    } catch {
      return '?'
    }
  })
  return stamps.join(' ')
}
