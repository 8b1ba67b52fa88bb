import { join } from 'node:path'
import type { ModifiedFile, RecoveryRecord } from '../../../shared/chunks.ts'
import { fromBytes } from '../../base/files/names.ts'
import { ancestorPaths, lstatOrNull, relativeInside } from '../../base/files/paths.ts'
import { findRepository, type Repository } from '../../base/git/repository.ts'
import { diffTrees, type FileChange } from '../../content/diff/tree-diff.ts'
import type { Project } from '../../content/project/project.ts'
import { blobIdNow } from '../../content/store/blob-id.ts'
import { EMPTY_REF, type TreeRef } from '../../content/store/folder.ts'
import type { ObjectReader } from '../../content/store/objects.ts'
import { isInPieces } from '../../content/store/pieces.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import type { Workplace } from './workplace.ts'

// `git status` and `git diff` would run the project's filters, so the snapshot is compared with git's listings here.

interface TaskFiles {
  readonly place: Workplace
  readonly snapshot: Snapshot
  readonly reader: ObjectReader
  /** A commit that the task started from, or that its branch forked from. */
  readonly startCommit: string | null
  /** What the files are compared with where git has no commit. */
  readonly startTree: TreeRef
}

type FileSystem = RecoveryRecord['fileSystem']

const STATUS_LETTERS = { created: 'A', modified: 'M', deleted: 'D' } as const
const INDEX_ENTRY = /(\S) \d{6} (\w+) \d\t([^\0]*)\0.*\n {2}mtime: (\d+):(\d+)\n.*\n.*\n {2}size: (\d+)/g

/** The task's own files, by their paths in its working folder. Orchestrators' records are not its work. */
function taskFiles<Item extends { readonly path: string }>(
  project: Project,
  items: readonly Item[],
  folder: string | null,
): Item[] {
  const prefix = folder ? `${folder}/` : ''
  return items
    .filter(({ path }) => path.startsWith(prefix) && !project.isOrchestratorRecord(path) && !/(^|\/)\.git$/.test(path))
    .map((item) => ({ ...item, path: item.path.slice(prefix.length) }))
}

export function changedSince(
  project: Project,
  { place, snapshot, reader }: Pick<TaskFiles, 'place' | 'snapshot' | 'reader'>,
  from: TreeRef,
): FileChange[] {
  return taskFiles(project, diffTrees(reader, from, snapshot.tree).files, place.folder).filter(
    ({ before, after }) => !(after ?? before)?.ignored,
  )
}

function withoutGit(project: Project, survey: TaskFiles): FileSystem {
  const modifiedFiles = changedSince(project, survey, survey.startTree).map(
    ({ path, before, after }): ModifiedFile => ({
      path,
      operation: before ? (after ? 'modified' : 'deleted') : 'created',
    }),
  )
  const currentBranch = survey.snapshot.metadata.branch
  return { currentBranch, gitStatus: '', modifiedFiles, baseCommitHash: null, taskCommits: [] }
}

function withGit(project: Project, survey: TaskFiles, { gitFolder, workFolder }: Repository, head: string): FileSystem {
  const { root } = survey.place
  const git = (...args: string[]): string => fromBytes(project.git.runNow(gitFolder, args))
  const prefix = relativeInside(workFolder, root.path)
  const saved = changedSince(project, survey, EMPTY_REF)
  const indexed = taskFiles(
    project,
    Array.from(
      git('ls-files', '-z', '-t', '--stage', '--debug', '--full-name', ':/').matchAll(INDEX_ENTRY),
      (entry) => {
        const [, tag, oid, path = '', seconds, nanoseconds, size] = entry
        return {
          path,
          oid,
          isSparse: tag === 'S',
          size: Number(size),
          mtimeMs: Number(seconds) * 1000 + Number(nanoseconds) / 1e6,
        }
      },
    ),
    prefix,
  )
  const index = new Map(indexed.map((entry) => [entry.path, entry]))

  /** Line endings and filters make a file's bytes differ from git's, though nobody has touched it. */
  const isUntouched = (path: string, oid: string): boolean => {
    const entry = index.get(path)
    const stats = entry?.oid === oid ? lstatOrNull(join(root.path, path)) : null
    return stats !== null && stats.size === entry?.size && Math.abs(stats.mtimeMs - entry.mtimeMs) < 0.01
  }

  const isBlobInPieces = (blob: string, oid = ''): boolean =>
    isInPieces(oid) &&
    Number(git('cat-file', '-s', blob)) === survey.reader.sizeOf(oid) &&
    blobIdNow(survey.reader, oid) === blob

  const against = (commit: string): ModifiedFile[] => {
    const listing = git('ls-tree', '-r', '-z', '--full-tree', commit).matchAll(/\d+ (\w+) (\w+)\t([^\0]*)\0/g)
    const entries = Array.from(listing, ([, type, oid = '', path = '']) => ({ type, oid, path }))
    const committed = new Map(
      taskFiles(project, taskFiles(project, entries, prefix), null).map((entry) => [entry.path, entry]),
    )
    const files: ModifiedFile[] = []
    for (const { path, after } of saved) {
      const entry = committed.get(path)
      const isInSubmodule = ancestorPaths(path).some((folder) => committed.get(folder)?.type === 'commit')
      if (!entry && !isInSubmodule) files.push({ path, operation: 'created' })
      else if (
        entry &&
        entry.oid !== after?.oid &&
        !isUntouched(path, entry.oid) &&
        !isBlobInPieces(entry.oid, after?.oid)
      )
        files.push({ path, operation: 'modified' })
    }
    const present = new Set(saved.map(({ path }) => path))
    for (const [path, { oid }] of committed) {
      if (present.has(path) || lstatOrNull(join(root.path, path))) continue
      // Outside a sparse checkout's cone, the index stands in for the file.
      const entry = index.get(path)
      if (!entry?.isSparse) files.push({ path, operation: 'deleted' })
      else if (entry.oid !== oid) files.push({ path, operation: 'modified' })
    }
    return files.toSorted((a, b) => (a.path < b.path ? -1 : 1))
  }

  const base = forkPoint(git, survey.startCommit, head)
  const uncommitted = against(head)
  return {
    currentBranch: survey.snapshot.metadata.branch,
    gitStatus: uncommitted.map(({ path, operation }) => `${STATUS_LETTERS[operation]} ${path}`).join('\n'),
    modifiedFiles: base === head ? uncommitted : against(base),
    baseCommitHash: base,
    taskCommits: base === head ? [] : git('rev-list', '--reverse', `${base}..${head}`).split('\n').filter(Boolean),
  }
}

function forkPoint(git: (...args: string[]) => string, start: string | null, head: string): string {
  if (start === null || start === head) return head
  try {
    return git('merge-base', start, head).trim()
  } catch {
    // That commit is gone, or shares no history with this one.
    return head
  }
}

/** Describes the task's files for its record. If git cannot read the repository, commits are omitted with a warning. */
export function describeTaskFiles(project: Project, survey: TaskFiles): { fileSystem: FileSystem; warnings: string[] } {
  const { head } = survey.snapshot.metadata
  const repository = survey.place.folder === null ? findRepository(survey.place.root.path) : null
  try {
    return {
      fileSystem: repository && head ? withGit(project, survey, repository, head) : withoutGit(project, survey),
      warnings: [],
    }
  } catch {
    const warning = "Git could not read the task's repository, so its record names no commits."
    return { fileSystem: withoutGit(project, { ...survey, startTree: survey.snapshot.base }), warnings: [warning] }
  }
}
