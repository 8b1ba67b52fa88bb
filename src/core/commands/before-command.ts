import { join } from 'node:path'
import { BelayError } from '../../shared/errors.ts'
import { inBackticks } from '../../shared/format.ts'
import type { Cause, Metadata } from '../../shared/snapshots.ts'
import type { Effect, ToolCall } from '../agents/agent-event.ts'
import { HOUR_MS } from '../clock.ts'
import { pathsAndBelow } from '../files/path-set.ts'
import { relativeInside } from '../files/paths.ts'
import { saveHistory } from '../git-history/save.ts'
import { userHome } from '../home.ts'
import type { HeldLock } from '../lock.ts'
import { answersTo } from '../project/find-snapshot.ts'
import type { Project } from '../project/project.ts'
import type { Root } from '../project/root.ts'
import { capture } from '../save/capture.ts'
import { save } from '../save/save.ts'
import { withWarnings, type Snapshot } from '../store/snapshot.ts'
import { describeGaps, exists, findGaps, namedIn, thoseThatFit, type Gaps } from './gaps.ts'
import { recordMiss } from './missed-saves.ts'
import type { OpenCommand } from './open-command.ts'
import { threatensHistory, threatOf, type Threat } from './threat.ts'

/** A call that is about to run. */
export interface Impending extends Omit<Cause, 'command'> {
  readonly owner: string
  readonly call: ToolCall
  /** When it goes ahead, saved or not. This is real time, whatever the project's clock says. */
  readonly deadlineAtMs: number
}

const LONGEST_COMMAND = 4000
const FORGOTTEN_AFTER_MS = 6 * HOUR_MS
const MOST_OPEN = 50
/** Left for the answer to reach the agent. */
const MARGIN_MS = 500
const LATE = 'This was saved after its command had been let through, so it may not hold the files as they were before.'

function commandOf({ name, effect }: ToolCall, root: Root): string {
  if (effect.type === 'shell') return effect.command.slice(0, LONGEST_COMMAND)
  const shown = (paths: readonly string[]): string =>
    paths.map((path) => relativeInside(root.path, path) ?? path).join(' ')
  if (effect.type !== 'edit') return name
  const words = effect.deleted.length > 0 ? `delete ${shown(effect.deleted)}` : shown(effect.paths)
  return `${name} ${words}`.slice(0, LONGEST_COMMAND)
}

function threatTo(project: Project, effect: Effect): Threat | null {
  const settings = project.settings.values
  if (!settings['triggers.destructive_ops.enabled']) return null
  return threatOf(effect, { home: userHome(project.env), patterns: settings['triggers.destructive_ops.patterns'] })
}

/**
 * Saves before a call that might change files: a checkpoint if it is plainly destructive, and otherwise an autosave.
 * Returns the snapshot that holds the files, or null if saves are off or the folder is gone.
 */
export async function saveBeforeCall(project: Project, root: Root, impending: Impending): Promise<Metadata | null> {
  const { owner, call, agent, task, deadlineAtMs } = impending
  const cause = { agent, task, command: commandOf(call, root) }
  const reason = `Before ${inBackticks(cause.command)}`
  const missed = setTimeout(
    () => recordMiss(project, root, inBackticks(cause.command), 'The save took too long, so the command went ahead.'),
    deadlineAtMs - Date.now(),
  )
  const saved = await project.writes
    .run(async (lock) => {
      if (project.offSwitch() !== null || root.isMissing()) return null
      const threat = threatTo(project, call.effect)
      const { snapshot, checkpoint } = threat
        ? await saveAgainst(project, root, lock, { reason, cause, threat, deadlineAtMs })
        : { snapshot: await saveRoutinely(project, root, lock, { reason, cause, deadlineAtMs }), checkpoint: null }

      const started_at_ms = project.clock.now()
      const others = root.openCommands
        .get()
        .filter((open) => !(open.owner === owner && open.id === call.id))
        .filter((open) => started_at_ms - open.started_at_ms < FORGOTTEN_AFTER_MS)
      root.openCommands.trySet([
        ...others.slice(-MOST_OPEN),
        { owner, id: call.id, cause, started_at_ms, goes_on: false, checkpoint },
      ])
      return { metadata: snapshot.metadata, threat }
    })
    .finally(() => clearTimeout(missed))
  if (!saved?.threat || !threatensHistory(saved.threat, project.path)) return saved?.metadata ?? null
  return coverHistory(project, saved.metadata, deadlineAtMs)
}

/** Runs outside the write lock, so that other saves go on. */
async function coverHistory(project: Project, metadata: Metadata, deadlineAtMs: number): Promise<Metadata> {
  const signal = AbortSignal.timeout(Math.max(0, Math.floor(deadlineAtMs - MARGIN_MS - Date.now())))
  const failure = await saveHistory(project, { signal, isUrgent: true })
  if (failure === null) return metadata
  return project.writes.run(async (lock) => {
    const current = project.store.snapshots().find((snapshot) => answersTo(snapshot, metadata.id))
    if (!current) return metadata
    const warned = withWarnings(current, [`The latest git history is not covered. ${failure}`])
    await project.store.write(lock, ({ put }) => put(warned))
    project.journal.changed()
    return warned.metadata
  })
}

interface Occasion {
  readonly reason: string
  readonly cause: Cause
  readonly deadlineAtMs: number
}

const lateness = (deadlineAtMs: number): string[] => (Date.now() > deadlineAtMs ? [LATE] : [])

function saveRoutinely(project: Project, root: Root, lock: HeldLock, occasion: Occasion): Promise<Snapshot> {
  const { deadlineAtMs, ...label } = occasion
  return save(project, root, lock, {
    autosave: { trigger: 'autosave', ...label },
    amend: (snapshot) => withWarnings(snapshot, lateness(deadlineAtMs)),
  })
}

/** The ordinary files go to disk first, so that a large left-out folder can never cost them their save. */
async function saveAgainst(
  project: Project,
  root: Root,
  lock: HeldLock,
  { threat, deadlineAtMs, ...label }: Occasion & { readonly threat: Threat },
): Promise<{ snapshot: Snapshot; checkpoint: OpenCommand['checkpoint'] }> {
  let gaps: Gaps = { servers: [], outside: [], leftOut: [], repositories: [] }
  root.recheck(threat.isComplete ? namedIn(root, threat) : null)
  let snapshot = await save(project, root, lock, {
    label: { trigger: 'destructive_op', ...label },
    amend: (draft, { objects }) => {
      gaps = findGaps(project, root, objects, draft.tree, threat)
      return withWarnings(draft, [...describeGaps(gaps), ...lateness(deadlineAtMs)])
    },
  })

  let extra = thoseThatFit(root, gaps.leftOut, deadlineAtMs - MARGIN_MS - Date.now())
  if (extra.length > 0) {
    const remaining = { ...gaps, leftOut: gaps.leftOut.filter((path) => !extra.includes(path)) }
    const kept = snapshot.metadata.warnings.filter((warning) => !describeGaps(gaps).includes(warning))
    const fuller = { ...snapshot, metadata: { ...snapshot.metadata, warnings: [...kept, ...describeGaps(remaining)] } }
    try {
      snapshot = await addLeftOut(project, root, lock, fuller, { extra, untilMs: deadlineAtMs - MARGIN_MS })
      gaps = remaining
    } catch {
      // The checkpoint stands as it is, and already says that it does not cover them.
      extra = []
    }
  }
  const uncovered = [...gaps.outside, ...gaps.leftOut.map((path) => join(root.path, path))].filter(exists)
  const { sequence } = snapshot.record
  return { snapshot, checkpoint: { sequence, extra, uncovered, reaches_server: gaps.servers.length > 0 } }
}

async function addLeftOut(
  project: Project,
  root: Root,
  lock: HeldLock,
  snapshot: Snapshot,
  { extra, untilMs }: { extra: readonly string[]; untilMs: number },
): Promise<Snapshot> {
  const giveUp = setTimeout(() => project.work.cancel(), untilMs - Date.now())
  const fuller = await project.store
    .write(lock, async (batch) => {
      const now = await capture(project, root, batch, pathsAndBelow(extra))
      // By now the command may be running, and this scan may have caught it half-way.
      if (Date.now() > untilMs) throw new BelayError('cancelled', 'There was no time left.', '')
      const { metadata, record } = snapshot
      const updated = {
        ...snapshot,
        tree: now.tree,
        metadata: { ...metadata, files_total: now.filesTotal },
        record: { ...record, has_extra: true, left_out_total: now.leftOutTotal },
      }
      batch.put(updated)
      return updated
    })
    .finally(() => clearTimeout(giveUp))
  const where = { root: root.path, snapshot_id: fuller.metadata.id }
  project.journal.record({
    kind: 'checkpoint',
    message: 'Also saved the left-out paths that the command names',
    detail: extra.join(', '),
    ...where,
  })
  return fuller
}
