import { readSmallFile } from '../files/paths.ts'
import { reflogOf, type Head, type Repository } from './repository.ts'

/**
 * Whether git has checked out another commit between two moments. A new branch on the same commit changes no
 * file, and a commit is ordinary work, so comparing the two heads is only the fallback for a missing reflog.
 */
export function switchedBranch(repository: Repository | null, before: Head, now: Head): boolean {
  if (!repository) return false
  const hasGrown = now.reflogBytes > before.reflogBytes
  const reflog = hasGrown ? readSmallFile(reflogOf(repository), 64 * 1024 * 1024) : null
  if (!reflog) return before.commit !== null && before.commit !== now.commit && before.branch !== now.branch
  const since = reflog.toString('latin1', before.reflogBytes, now.reflogBytes)
  const moves = [...since.matchAll(/^(\w+) (\w+) [^\t\n]*\tcheckout: /gm)].filter(([, from, to]) => from !== to)
  // Going away and coming back is no switch.
  return moves.length > 0 && moves[0]?.[1] !== moves.at(-1)?.[2]
}
