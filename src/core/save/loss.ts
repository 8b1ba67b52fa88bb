import { counted } from '../../shared/format.ts'
import type { Loss } from '../../shared/snapshots.ts'
import { isAuthored, sumLines, type CountedChange } from '../diff/changes.ts'
import { findRepository } from '../git/repository.ts'
import type { Project } from '../project/project.ts'
import type { Root } from '../project/root.ts'
import { EMPTY_BLOB } from '../store/objects.ts'

const MASS = { files: 20, netLines: 500 }

/** A file whose content moved to another path is not lost. */
function withoutMoves(changes: readonly CountedChange[]): CountedChange[] {
  const arrived = new Set(changes.map(({ after }) => after?.oid))
  return changes.filter(({ before }) => before && !(before.oid !== EMPTY_BLOB && arrived.has(before.oid)))
}

/** Files that were deleted, emptied, or cut to less than half of their lines. */
export function lostFiles(changes: readonly CountedChange[]): CountedChange[] {
  return withoutMoves(changes).filter(
    ({ before, after, added, removed }) =>
      !after || (after.oid !== before?.oid && (after.oid === EMPTY_BLOB || (removed >= 20 && removed > 2 * added))),
  )
}

/** 20 files, 500 net lines, or half the project. */
export function isMassDeletion(changes: readonly CountedChange[], filesBefore: number): boolean {
  const gone = lostFiles(changes).filter(({ after }) => !after || after.oid === EMPTY_BLOB).length
  const { added, removed } = sumLines(changes.filter(isAuthored))
  // One file of two is half a project, but nobody would call it a mass deletion.
  const isHalf = gone * 2 >= filesBefore && gone >= Math.min(2, filesBefore) && gone > 0
  return gone >= MASS.files || removed - added >= MASS.netLines || isHalf
}

export function measureLoss(project: Project, root: Root, lost: readonly CountedChange[]): Loss {
  const deleted = lost.filter(({ after }) => !after).length
  return {
    files_deleted: deleted,
    files_overwritten: lost.length - deleted,
    lines_removed: sumLines(lost).removed,
    not_in_git: countNotInGit(project, root, lost),
  }
}

function countNotInGit(project: Project, root: Root, lost: readonly CountedChange[]): number {
  const repository = findRepository(root.path)
  if (!repository) return lost.length
  try {
    const oids = lost.map(({ before }) => `${before?.oid}\n`).join('')
    const answers = project.git.runNow(repository.gitFolder, ['cat-file', '--batch-check'], oids).toString()
    return lost.length - (answers.match(/ blob /g)?.length ?? 0)
  } catch {
    return lost.length
  }
}

/** "312 files were deleted", to follow "Before". */
export function describeLoss({ files_deleted, files_overwritten, lines_removed }: Loss): string {
  const verb = (count: number): string => (count === 1 ? 'was' : 'were')
  if (files_deleted >= files_overwritten && files_deleted > 0)
    return `${counted(files_deleted, 'file')} ${verb(files_deleted)} deleted`
  if (lines_removed === 0) return `${counted(files_overwritten, 'file')} ${verb(files_overwritten)} overwritten`
  return `${counted(lines_removed, 'line')} ${verb(lines_removed)} removed`
}
