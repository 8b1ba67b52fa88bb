import { readdirSync } from 'node:fs'
import { BelayError } from '../../../shared/errors.ts'
import type { RestorePlan, RestoreRequest, RevertTurnsRequest } from '../../../shared/restore.ts'
import { isoTime } from '../../base/clock.ts'
import { COMPANION_SUFFIXES, databaseOf, hasDatabaseSize, looksLikeDatabase } from '../../base/files/databases.ts'
import { requireSafeDestination } from '../../base/files/destination.ts'
import { pathsAndBelow, pathsExactly } from '../../base/files/path-set.ts'
import { childPath, lstatOrNull, projectPath, relativeInside } from '../../base/files/paths.ts'
import { findSnapshot, touchedBy } from '../../content/project/find-snapshot.ts'
import { projectsFolder } from '../../content/project/layout.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { readFolder, type TreeRef } from '../../content/store/folder.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import { findLoss } from '../loss/losses.ts'
import { wasInterrupted } from './intent.ts'
import type { Reversal } from './plan-revert.ts'
import { resolveChange } from './revert-range.ts'
import { scopeOfPaths, scopeOfTouched, type Scope } from './scope.ts'
import { savedSteps } from './steps.ts'
import { resolveTurns, type UndoRequest } from './turn-selection.ts'
import { savedUndo } from './turn-standing.ts'

/** A request in which the turns to undo have been looked up. */
export type ResolvedRequest = Exclude<RestoreRequest, RevertTurnsRequest> | UndoRequest

/** A restore request, with its ids and paths resolved. */
export interface Goal {
  readonly action: RestoreRequest['action']
  readonly platform: NodeJS.Platform
  readonly root: Root
  readonly target: Snapshot
  readonly scope: Scope
  /** The new folder to restore into, or null for a restore in place. */
  readonly elsewhere: string | null
  /** Set when finishing an interrupted restore: that restore's undo checkpoint, and the paths that it planned. */
  readonly resumes: { readonly undoId: string; readonly touched: readonly string[] } | null
  /** Set for a revert. The files then come from a merge, and `target` only labels the plan. */
  readonly reversal?: Reversal
  /** Set for a recovery: restores the files in `scope` that were lost after `target`, each from its last copy. */
  readonly isRecovery?: boolean
}

export function resolveGoal(project: Project, here: Root, request: ResolvedRequest): Goal {
  const { action } = request
  const { platform } = project
  if (action === 'restore') {
    const target = findSnapshot(project, here, request.id)
    const paths = (request.paths ?? []).map((path) => projectPath(path, platform))
    const scope = scopeOfPaths(project, paths, databaseFiles(project, target, paths))
    const elsewhere = request.to === undefined ? null : requireEmptyFolder(project, request.to)
    if (elsewhere === null) requireOwnRoot(project, here, target)
    return { action, platform, root: here, target, scope, elsewhere, resumes: null }
  }
  if (action === 'recover') {
    const target = findLoss(project, here, request.id)
    requireOwnRoot(project, here, target)
    const paths = (request.paths ?? []).map((path) => projectPath(path, platform))
    const scope = scopeOfPaths(project, paths, [])
    return { action, platform, root: here, target, scope, elsewhere: null, resumes: null, isRecovery: true }
  }
  if (action === 'revert') {
    const reversal = resolveChange(project, here, request)
    const scope = scopeOfPaths(project, reversal.paths, [])
    return { action, platform, root: here, target: reversal.snapshot, scope, elsewhere: null, resumes: null, reversal }
  }
  if (action === 'revert_turns') {
    const reversal = resolveTurns(project, here, request)
    const changed = pathsAndBelow(reversal.changes.map(({ path }) => path))
    const scope = { ...scopeOfPaths(project, reversal.paths, []), ...changed }
    const target = here.newest() ?? findSnapshot(project, here, 'latest')
    return { action, platform, root: here, target, scope, elsewhere: null, resumes: null, reversal }
  }

  const last = here.lastRestore()
  if (action === 'finish' && !(last && wasInterrupted(project, here))) {
    throw new BelayError('not_found', 'No restore was cut short here.', 'There is nothing to finish.')
  }
  if (!last?.record.restore) {
    throw new BelayError(
      'not_found',
      'There is no restore to undo.',
      '`belay list` shows the checkpoints that you can restore.',
    )
  }
  const undoId = last.record.restore.undo_id ?? last.metadata.id
  const unfinished = action === 'finish' ? savedSteps(project, last) : null
  // Finish a revert from its `pre_restore` checkpoint, since the reverted snapshot may have been deleted.
  const target = unfinished
    ? last
    : findSnapshot(project, here, action === 'undo' ? undoId : last.record.restore.target_id)
  requireOwnRoot(project, here, target)
  const touched = touchedBy(project, last)
  const resumes = action === 'finish' ? { undoId, touched } : null
  return {
    action,
    platform,
    root: here,
    target,
    scope: scopeOfTouched([...touched, ...databaseFiles(project, target, touched)]),
    elsewhere: null,
    resumes,
    isRecovery: action === 'finish' && last.record.restore.is_recovery === true,
    ...(unfinished && { reversal: { name: 'the rest of a change', unfinished, undo: savedUndo(project, last) } }),
  }
}

/** What a plan is labelled with. An undo of turns goes back to no snapshot, so it is the newest of the turns. */
export function labelOf({ target, reversal }: Goal): RestorePlan['target'] {
  const turn = reversal && 'turns' in reversal && reversal.turns[0]
  const { id, reason, timestamp } = target.metadata
  return turn ? { id: turn.id, reason: reversal.name, timestamp: isoTime(turn.started_ms) } : { id, reason, timestamp }
}

/** Every file of each SQLite database that has a file among `paths`. */
function databaseFiles(project: Project, target: Snapshot, paths: readonly string[]): string[] {
  const { objects } = project.store
  const candidates = new Set(paths.map((path) => databaseOf(path) ?? path))
  const above = pathsExactly([...candidates])
  const found: string[] = []
  const visit = (ref: TreeRef, at: string): void => {
    for (const [name, entry] of readFolder(objects, ref).entries) {
      const path = childPath(at, name)
      if (entry.type === 'folder' && above.reachesInto(path)) visit(entry.ref, path)
      if (entry.type !== 'file' || !candidates.has(path)) continue
      if (looksLikeDatabase(name) || hasDatabaseSize(objects.sizeOf(entry.oid))) found.push(path)
    }
  }
  visit(target.tree, '')
  return found.flatMap((database) => [database, ...COMPANION_SUFFIXES.map((suffix) => database + suffix)])
}

function requireOwnRoot(project: Project, root: Root, target: Snapshot): void {
  if (target.record.root_id !== root.id) {
    throw new BelayError(
      'refused',
      `${target.metadata.id} is a checkpoint of ${project.rootOf(target).path}, not of ${root.path}.`,
      'Restore it from that folder, or into a new one with --to.',
    )
  }
  if (root.isMissing() && lstatOrNull(root.path)?.isDirectory())
    throw new BelayError(
      'refused',
      `The folder ${root.path} is not mounted.`,
      'Mount it, or restore into a new folder with --to.',
    )
  if (root.isMissing() && lstatOrNull(root.path)) {
    throw new BelayError(
      'refused',
      `A file or a link has taken the place of the folder ${root.path}.`,
      'Move it away, or restore into a new folder with --to.',
    )
  }
}

function requireEmptyFolder(project: Project, to: string): string {
  const folder = requireSafeDestination(
    to,
    project.roots().map(({ path }) => path),
  )
  if (relativeInside(projectsFolder(project.home), folder) !== null) {
    throw new BelayError('refused', `${to} is inside Belay's own data.`, 'Choose another folder.')
  }
  const stats = lstatOrNull(folder)
  if (!stats || (stats.isDirectory() && readdirSync(folder).length === 0)) return folder
  throw new BelayError(
    'refused',
    `${to} is not ${stats.isDirectory() ? 'empty' : 'a folder'}.`,
    'Choose a new or empty folder.',
  )
}
