import { existsSync, readdirSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { lstatOrNull, readSmallFile, realPath, relativeInside } from '../files/paths.ts'
import { readPackedRefs } from '../store/refs.ts'

/** A user's git repository, found by reading its files: starting git would cost more than a small save. */
export interface Repository {
  readonly workFolder: string
  /** Holds this worktree's HEAD and index. */
  readonly gitFolder: string
  /** Holds the objects and refs that all worktrees share. */
  readonly commonFolder: string
}

export interface Head {
  readonly branch: string | null
  readonly commit: string | null
  /** The length of HEAD's reflog, which marks a moment in it. */
  readonly reflogBytes: number
}

export const NO_HEAD: Head = { branch: null, commit: null, reflogBytes: 0 }

const readLine = (file: string): string | undefined => readSmallFile(file)?.toString().trim()

export function repositoryAt(workFolder: string): Repository | null {
  const dotGit = join(workFolder, '.git')
  const pointer = /^gitdir: (.+)$/.exec(readLine(dotGit) ?? '')?.[1]
  const gitFolder = pointer ? resolve(workFolder, pointer) : dotGit
  if (!existsSync(join(gitFolder, 'HEAD'))) return null
  return { workFolder, gitFolder, commonFolder: resolve(gitFolder, readLine(join(gitFolder, 'commondir')) ?? '.') }
}

/** The repository that holds `folder`, which may be one package of a monorepo. */
export function findRepository(folder: string): Repository | null {
  const parent = dirname(folder)
  return repositoryAt(folder) ?? (parent === folder ? null : findRepository(parent))
}

export function reflogOf({ gitFolder }: Repository): string {
  return join(gitFolder, 'logs', 'HEAD')
}

export function readHead(repository: Repository | null): Head {
  if (!repository) return NO_HEAD
  const head = readLine(join(repository.gitFolder, 'HEAD')) ?? ''
  const ref = /^ref: (refs\/.+)$/.exec(head)?.[1]
  const commit = ref
    ? (readLine(join(repository.commonFolder, ref)) ?? readPackedRefs(repository.commonFolder).get(ref))
    : head
  // A repository that keeps its refs in a reftable has this placeholder in HEAD.
  const branch = ref === 'refs/heads/.invalid' ? undefined : ref?.replace(/^refs\/heads\//, '')
  const reflogBytes = lstatOrNull(reflogOf(repository))?.size ?? 0
  return { branch: branch ?? null, commit: commit && /^[0-9a-f]{40,64}$/.test(commit) ? commit : null, reflogBytes }
}

/** Where `folder` also lives, in each linked worktree of its repository. A linked worktree has none of its own. */
export function linkedWorktrees(folder: string): string[] {
  const repository = findRepository(folder)
  if (!repository || repository.gitFolder !== repository.commonFolder) return []
  const registry = join(repository.commonFolder, 'worktrees')
  const prefix = relativeInside(repository.workFolder, folder) ?? ''
  try {
    if (!statSync(registry, { throwIfNoEntry: false })) return []
    return readdirSync(registry).flatMap((name) => {
      const entry = join(registry, name)
      const pointer = readLine(join(entry, 'gitdir'))
      if (!pointer) return []
      const worktree = realPath(dirname(resolve(entry, pointer)))
      // It must point back. A copied or planted entry could otherwise make any folder a root.
      const pointsBack = realPath(repositoryAt(worktree)?.gitFolder ?? worktree) === realPath(entry)
      return pointsBack && existsSync(join(worktree, prefix)) ? [join(worktree, prefix)] : []
    })
  } catch {
    return []
  }
}
