import { BelayError } from '../../../shared/errors.ts'
import type { PathWithReason } from '../../../shared/restore.ts'
import type { OpenFile } from '../../base/files/open-files.ts'
import { pathsAndBelow, type PathSet } from '../../base/files/path-set.ts'
import { absolutePath, ancestorPaths, childPath } from '../../base/files/paths.ts'
import { namesIn, serverOf, whyRunning, type Server } from '../../base/files/server-data.ts'
import { fileAt, lookUp, walkLeftOut, type TreeRef } from '../../content/store/folder.ts'
import type { ObjectReader } from '../../content/store/objects.ts'
import { omissionsOf } from '../../content/store/omissions.ts'
import { serverAt } from '../save/removals.ts'
import type { Goal } from './goal.ts'
import { planSteps, type PlanInput, type Planned } from './planner.ts'
import type { Scope } from './scope.ts'
import { withoutWrite, type Step } from './steps.ts'

// A database server's data folder is restored whole or not at all: a mix of old and new files does not start.

interface DataFolder {
  readonly path: string
  readonly server: Server
}

/** Why a data folder stays as it is. It is `kept` if the user asked for it, and otherwise `preserved`. */
interface Refusal {
  readonly list: 'kept' | 'preserved'
  readonly reason: string
}

export interface PlannedAroundServers extends Planned {
  readonly warnings: readonly string[]
  /** The data folders that this restore skips, and that the user could restore by name. */
  readonly serverFolders: readonly string[]
}

const isWithin = (folder: string, path: string): boolean => folder === '' || `${path}/`.startsWith(`${folder}/`)
const shown = (folder: string): string => `${folder || '.'}/`

function serverOnDisk(destination: string, path: string): Server | undefined {
  const names = new Set(namesIn(absolutePath(destination, path)))
  return serverOf((name) => names.has(name))
}

/** The paths to save before this goal is carried out, even if today's rules leave them out. */
export function extraPathsToSave(reader: ObjectReader, { root, target, scope, reversal }: Goal): PathSet | undefined {
  const known = new Map<string, boolean>()
  const isDataFolder = (path: string): boolean => {
    const server = known.get(path) ?? serverAt(reader, target.tree, path) ?? serverOnDisk(root.path, path)
    known.set(path, Boolean(server))
    return Boolean(server)
  }
  if (!scope.isTakingBack) {
    const named = reversal ? [] : scope.named.filter(isDataFolder)
    return named.length > 0 ? pathsAndBelow(named) : undefined
  }
  // What a restore wrote must be saved before it is taken back, and with it the rest of any data folder.
  const isTouchedDataFolder = (path: string): boolean => scope.reachesInto(path) && isDataFolder(path)
  return { ...scope, covers: (path) => scope.covers(path) || ancestorPaths(path).some(isTouchedDataFolder) }
}

/** Plans steps so that each data folder is restored whole or skipped. `conflicts` are a revert's unmerged paths. */
export async function planAroundServers(
  input: PlanInput,
  goal: Goal,
  openFiles: () => Promise<readonly OpenFile[] | null>,
  conflicts: readonly PathWithReason[],
): Promise<PlannedAroundServers> {
  let planned = await planSteps(input)
  const folders = findDataFolders(input, goal, [...planned.steps, ...planned.kept, ...planned.preserved, ...conflicts])
  if (folders.length === 0) return { ...planned, warnings: [], serverFolders: [] }

  const open = goal.elsewhere === null ? ((await openFiles()) ?? []) : []
  const refusals = new Map<DataFolder, Refusal>()
  for (const folder of folders) {
    const refusal = whyItStays(input, goal, folder, open)
    if (refusal) refusals.set(folder, refusal)
  }
  const whole = (): DataFolder[] => folders.filter((folder) => !refusals.has(folder))
  const replan = (): Promise<Planned> => planSteps({ ...input, scope: adjusted(input.scope, whole(), refusals) })
  planned = await replan()

  const refusedBefore = refusals.size
  for (const folder of whole()) {
    const stays = [...planned.kept, ...planned.preserved].find(({ path }) => isWithin(folder.path, path))
    const reason = stays && `It cannot be restored whole, because of \`${stays.path}\`. ${stays.reason}`
    if (reason) refusals.set(folder, { list: 'kept', reason })
  }
  if (refusals.size > refusedBefore) planned = await replan()

  const listed = (wanted: Refusal['list']): PathWithReason[] =>
    [...refusals].flatMap(([{ path }, { list, reason }]) => (list === wanted ? { path: shown(path), reason } : []))
  const restored = whole()
  return {
    steps: planned.steps.flatMap((step) => withDataFolder(step, restored)),
    kept: [...listed('kept'), ...planned.kept],
    preserved: [...listed('preserved'), ...planned.preserved],
    warnings: restored.flatMap((folder) => liveCopyWarning(input, folder)),
    serverFolders: [...refusals.keys()].map(({ path }) => path),
  }
}

/** The outermost data folders at or above these paths, in any of the trees. */
function findDataFolders(input: PlanInput, goal: Goal, items: readonly { readonly path: string }[]): DataFolder[] {
  const { reader, current, destination } = input
  const before = goal.reversal && 'before' in goal.reversal ? [goal.reversal.before] : []
  const trees = [input.target, current, ...before]
  const candidates = new Set(items.flatMap(({ path }) => [path, ...ancestorPaths(path)]))
  // The root may be a data folder only if it is no repository. Otherwise all its source would count as server data.
  if (items.length > 0 && !trees.some((tree) => lookUp(reader, tree, '.git'))) candidates.add('')
  const found = [...candidates].flatMap((path) => {
    const now = lookUp(reader, current, path)
    const server =
      trees.map((tree) => serverAt(reader, tree, path)).find(Boolean) ??
      (now && 'reason' in now && now.folder ? serverOnDisk(destination, path) : undefined)
    return server ? { path, server } : []
  })
  return found.filter((inner) => !found.some((outer) => outer !== inner && isWithin(outer.path, inner.path)))
}

/** Why a data folder must stay as it is, or null if it can be restored. */
function whyItStays(input: PlanInput, goal: Goal, folder: DataFolder, open: readonly OpenFile[]): Refusal | null {
  const { reader, destination, platform } = input
  const { path, server } = folder
  const { named } = goal.scope
  if (goal.elsewhere !== null) return null
  const onDiskAt = absolutePath(destination, path)
  const followsRestore = goal.action === 'undo' || goal.action === 'finish'
  const isNamed = followsRestore || named.includes(path) || (path === '' && named.length === 0)
  const isGone = namesIn(onDiskAt).length === 0 && !hasGaps(reader, input.current, path)
  const list = isNamed || isGone || named.some((inner) => isWithin(path, inner)) ? 'kept' : 'preserved'
  if (goal.reversal)
    return { list, reason: `${server.name}'s data, which cannot be merged. Restore the folder by name instead` }
  if (!isNamed && !isGone)
    return { list, reason: `${server.name}'s data, which is restored only if you name this folder and stop the server` }

  const running = whyRunning(server, onDiskAt, open, platform)
  // Refuse outright: an undo or a finish runs only once, so it must not skip the folder.
  if (running && followsRestore)
    throw new BelayError('refused', `Nothing was changed, because of \`${shown(path)}\`.`, `${running}.`)
  if (running) return { list, reason: running }
  if (isGone) return null
  if (hasGaps(reader, input.target, path))
    return { list, reason: `That checkpoint does not hold all of ${server.name}'s data, and a part would not start` }
  if (hasGaps(reader, input.current, path))
    return { list, reason: `${server.name}'s data cannot all be saved as it is now, so it is not overwritten` }
  return null
}

/** Whether a tree leaves the folder out, or anything in it but a socket, or has only an older copy of a file. */
function hasGaps(reader: ObjectReader, tree: TreeRef, path: string): boolean {
  const found = lookUp(reader, tree, path)
  if (found && 'reason' in found) return true
  if (found?.type !== 'folder') return false
  if (omissionsOf(reader, found.ref).stale.length > 0) return true
  return walkLeftOut(reader, found.ref).some(([, { reason }]) => reason !== 'special' && reason !== 'git_data')
}

/** The scope with all of each folder that is restored, and nothing of those that stay. */
function adjusted(scope: Scope, whole: readonly DataFolder[], refusals: ReadonlyMap<DataFolder, Refusal>): Scope {
  const restored = pathsAndBelow(whole.map(({ path }) => path))
  const staying = pathsAndBelow([...refusals.keys()].map(({ path }) => path))
  return {
    ...scope,
    covers: (path) => !staying.covers(path) && (restored.covers(path) || scope.covers(path)),
    reachesInto: (path) => !staying.covers(path) && (restored.reachesInto(path) || scope.reachesInto(path)),
  }
}

/** Tags a step with its data folder. Skips the server's pid or lock file, which could stop it from starting. */
function withDataFolder(step: Step, folders: readonly DataFolder[]): Step[] {
  const folder = folders.find(({ path }) => isWithin(path, step.path))
  if (!folder) return [step]
  const isRunningFile = step.action === 'write' && step.path === childPath(folder.path, folder.server.runningFile)
  return (isRunningFile ? withoutWrite(step) : [step]).map((kept) => ({ ...kept, dataFolder: folder.path }))
}

function liveCopyWarning({ reader, target }: PlanInput, { path, server }: DataFolder): string[] {
  const runningFile = fileAt(reader, target, childPath(path, server.runningFile))
  if (runningFile?.type !== 'file' || reader.sizeOf(runningFile.oid) === 0) return []
  return [
    `\`${shown(path)}\` was saved while ${server.name} was running. This copy may be inconsistent: the server will take it for a crash, and try to recover.`,
  ]
}
