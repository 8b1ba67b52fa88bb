import { join, resolve } from 'node:path'
import type { PathWithReason } from '../../../shared/restore.ts'
import { listOpenFiles, type OpenFile } from '../../base/files/open-files.ts'
import { pathsAndBelow } from '../../base/files/path-set.ts'
import { absolutePath, isGitLink, parentPath, readSmallFile, realPath, relativeInside } from '../../base/files/paths.ts'
import { fileAt } from '../../content/store/folder.ts'
import { readStart } from '../../content/store/pieces.ts'
import { BuildProducts, STAYS_BUILT, withoutStaleBuilds } from './build-products.ts'
import type { Goal } from './goal.ts'
import type { PlanInput } from './planner.ts'
import { planAroundServers, type PlannedAroundServers } from './server-folders.ts'
import type { Step } from './steps.ts'
import { openFileWarnings } from './warnings.ts'

interface SafeSteps extends PlannedAroundServers {
  /** A revert's conflicts, except those in build products and servers' data folders, which stay anyway. */
  readonly conflicts: readonly PathWithReason[]
  /** Files to replace or delete that a program is writing to. They are part of the plan's token. */
  readonly inUse: readonly string[]
}

const LEADS_NOWHERE = "Git's link to data that is gone. `belay git-history` shows what can be brought back"
const SHARES_REPOSITORY = "Git's link to the original's data, which a copy must not share"

/** Plans steps with care for database servers, open files, build products and `.git` links. */
export async function planSafeSteps(
  input: PlanInput,
  goal: Goal,
  mergeConflicts: readonly PathWithReason[] = [],
): Promise<SafeSteps> {
  let listing: Promise<OpenFile[] | null> | undefined
  const openFiles = (): Promise<OpenFile[] | null> => (listing ??= listOpenFiles(input.platform))
  const planned = await planAroundServers(input, goal, openFiles, mergeConflicts)
  const built = withoutStaleBuilds(input, goal, planned.steps)
  const preserved = [...planned.preserved, ...built.preserved]

  const steps = built.steps.filter((step) => {
    const reason = whyNoGitLink(input, goal, step, built.steps)
    if (reason) preserved.push({ path: step.path, reason })
    return !reason
  })

  const products = new BuildProducts(input)
  const inDataFolder = pathsAndBelow(planned.serverFolders).covers
  const conflicts = mergeConflicts.filter(({ path }) => {
    if (inDataFolder(path)) return false
    const now = fileAt(input.reader, input.current, path)
    if (!now || goal.scope.named.includes(path) || !products.has(path, now)) return true
    if (!steps.some((step) => step.path === path)) preserved.push({ path, reason: STAYS_BUILT })
    return false
  })

  const { inUse, warnings } = await openFileWarnings(input, steps, openFiles)
  return { ...planned, steps, preserved, conflicts, inUse, warnings: [...planned.warnings, ...warnings] }
}

/**
 * Why a `.git` file must not be restored, or null. A dangling one breaks git in its folder, or in the whole project.
 */
function whyNoGitLink(input: PlanInput, goal: Goal, step: Step, steps: readonly Step[]): string | null {
  if (step.action !== 'write' || !isGitLink(step.path)) return null
  const { reader, destination } = input
  const text = readStart(reader, step.wanted.oid).toString().trim()
  const pointer = step.wanted.type === 'symlink' ? text : /^gitdir: (.+)$/.exec(text)?.[1]
  // Git does not treat this file as a link, so it is safe to restore.
  if (pointer === undefined) return null
  const link = absolutePath(destination, step.path)
  const gitFolder = resolve(absolutePath(destination, parentPath(step.path)), pointer)

  // A repository under another name, such as `.bare`, is saved with the files, and may come back with them.
  const head = relativeInside(destination, join(gitFolder, 'HEAD'))
  const stepOfHead = steps.findLast(({ path }) => path === head)
  if (stepOfHead) return stepOfHead.action === 'write' ? null : LEADS_NOWHERE
  if (goal.elsewhere !== null) return SHARES_REPOSITORY
  if (!readSmallFile(join(gitFolder, 'HEAD'))) return LEADS_NOWHERE
  // The git folder may now belong to another worktree, or to this one at a new path.
  const owner = readSmallFile(join(gitFolder, 'gitdir'))?.toString().trim()
  return owner && realPath(resolve(gitFolder, owner)) !== realPath(link) ? LEADS_NOWHERE : null
}
