import { join } from 'node:path'
import { fromBytes } from '../../base/files/names.ts'
import { lstatOrNull, relativeInside } from '../../base/files/paths.ts'
import { findRepository, readReflog } from '../../base/git/repository.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'

const BRINGS_OTHER_WORK = /^(checkout|merge|pull|rebase)\b/
const COMMITS = /^(commit|cherry-pick|revert)\b/
/** Git writes a merge's files, and then its note of the unfinished merge, within this time. */
const MERGE_MS = 2000

/** The paths that branch switches, merges and pulls have changed between two moments of HEAD's reflog. */
export async function pathsMovedByGit(
  project: Project,
  root: Root,
  { since, until, firstChangeMs }: { since: number; until: number; firstChangeMs: number },
): Promise<Set<string>> {
  const repository = findRepository(root.path)
  if (!repository) return new Set()
  const reflog = until > since ? (readReflog(repository, 'HEAD', since, until) ?? []) : []
  const ranges = reflog.flatMap(({ from, to, message }) =>
    from !== to && BRINGS_OTHER_WORK.test(message) ? `${from}..${to}` : [],
  )
  // A merge that has stopped at a conflict is not in the reflog yet.
  const mergedMs = lstatOrNull(join(repository.gitFolder, 'MERGE_HEAD'))?.ctimeMs
  if (mergedMs !== undefined && mergedMs >= firstChangeMs && mergedMs < firstChangeMs + MERGE_MS)
    ranges.push('HEAD...MERGE_HEAD')
  const paths = new Set<string>()
  const prefix = relativeInside(repository.workFolder, root.path)
  const scope = prefix ? `--relative=${prefix}/` : '--no-relative'
  for (const range of ranges) {
    const args = ['diff', '--name-only', '-z', '--no-renames', '--no-ext-diff', scope, range, '--']
    // If git fails, the changes count as ordinary ones.
    const output = await project.git.run(repository.gitFolder, args).catch(() => Buffer.alloc(0))
    for (const path of fromBytes(output).split('\0')) paths.add(path)
  }
  return paths
}

/** The commits that have been made in a root since a moment of HEAD's reflog. */
export function commitsSince(root: Root, since: number): string[] {
  const repository = findRepository(root.path)
  const reflog = repository && readReflog(repository, 'HEAD', since)
  return (reflog ?? []).flatMap(({ to, message }) => (COMMITS.test(message) ? to : []))
}
