import { BelayError, toReport } from '../../shared/errors.ts'
import { counted } from '../../shared/format.ts'
import type { RestorePlan, RestoreRequest, RestoreResult } from '../../shared/restore.ts'
import { NO_HEAD } from '../git/repository.ts'
import type { HeldLock } from '../lock.ts'
import type { Project } from '../project/project.ts'
import type { Root } from '../project/root.ts'
import { withCapture } from '../save/capture.ts'
import { captureOf } from '../save/draft.ts'
import { save } from '../save/save.ts'
import { EMPTY_REF } from '../store/folder.ts'
import { clearIntent, recordIntent, sweepTemporary } from './intent.ts'
import { planGoal, resolveGoal, TOUCHED_ATTACHMENT, touchedBy, type Goal } from './plan.ts'
import { summarize, type Step } from './steps.ts'
import { newTemporaryName } from './temporary-name.ts'
import { RestoreWriter, type Written } from './writer.ts'

const NOWHERE = { tree: EMPTY_REF, head: NO_HEAD }

export async function planRestore(project: Project, root: Root, request: RestoreRequest): Promise<RestorePlan> {
  // Resolved first, so that a wrong id is refused without a scan.
  const goal = resolveGoal(project, root, request)
  const { objects } = project.store
  const { plan } = await (goal.elsewhere === null
    ? withCapture(project, root, (now) => planGoal(objects, goal, now))
    : planGoal(objects, goal, NOWHERE))
  return plan
}

/** With a `token`, it goes ahead only if the plan is still the one that the user saw. */
export function applyRestore(
  project: Project,
  root: Root,
  request: RestoreRequest,
  token?: string,
): Promise<RestoreResult> {
  return project.writes.run(async (lock) => {
    const goal = resolveGoal(project, root, request)
    try {
      const result = await (goal.elsewhere === null
        ? restoreInPlace(project, goal, lock, token)
        : restoreElsewhere(project, goal, token))
      recordOutcome(project, goal, result)
      return result
    } catch (error) {
      const { kind, message, hint } = toReport(error)
      if (!['plan_changed', 'cancelled', 'not_found'].includes(kind)) {
        const where = { root: root.path, snapshot_id: goal.target.metadata.id }
        project.journal.record({
          kind: 'restore',
          level: 'error',
          message: 'A restore failed',
          detail: `${message} ${hint}`,
          ...where,
        })
      }
      throw error
    }
  })
}

async function restoreElsewhere(project: Project, goal: Goal, token: string | undefined): Promise<RestoreResult> {
  const { plan, steps } = await planGoal(project.store.objects, goal, NOWHERE)
  await requireReady(project, plan, steps, token)
  return toResult(plan, await write(project, goal, steps, newTemporaryName()), null)
}

/** The order is the promise: plan, prove that the content is there, save, record the intent, and only then write. */
async function restoreInPlace(
  project: Project,
  goal: Goal,
  lock: HeldLock,
  token: string | undefined,
): Promise<RestoreResult> {
  const { root, target, resumes } = goal
  sweepTemporary(project, root, () => touchedBy(project, root.lastRestore()))

  let planned: Awaited<ReturnType<typeof planGoal>> | undefined
  const preRestore = await save(project, root, lock, {
    label: { trigger: 'pre_restore', reason: describeGoal(goal) },
    amend: async (snapshot, batch) => {
      planned = await planGoal(batch.objects, goal, captureOf(snapshot))
      await requireReady(project, planned.plan, planned.steps, token)
      const touched = new Set([...(resumes?.touched ?? []), ...planned.steps.map(({ path }) => path)])
      return {
        ...snapshot,
        record: { ...snapshot.record, restore: { target_id: target.metadata.id, undo_id: resumes?.undoId ?? null } },
        attachments: { [TOUCHED_ATTACHMENT]: batch.objects.add('blob', Buffer.from(JSON.stringify([...touched]))) },
      }
    },
  })
  if (!planned) throw new Error('The safety checkpoint was saved without a plan.')

  const temporaryName = newTemporaryName()
  let written: Written
  root.isBeingRestored = true
  try {
    recordIntent(project, root, temporaryName)
    written = await write(project, goal, planned.steps, temporaryName)
    clearIntent(project, root)
  } catch (error) {
    const { kind, message, hint } = toReport(error)
    const next = 'Nothing is lost: finish it with `belay restore --finish`, or take it back with `belay undo`.'
    throw new BelayError(kind, `The restore stopped part of the way: ${message}`, `${hint} ${next}`, { cause: error })
  } finally {
    root.isBeingRestored = false
  }

  for (const { path } of written.kept) root.scanCache.distrust(path)
  // The restore stands whether or not this succeeds, and a failure is reported as any save's is.
  await save(project, root, lock, { afterRestore: true }).catch(() => undefined)
  return toResult(planned.plan, written, resumes?.undoId ?? preRestore.metadata.id)
}

/** Reads every file that the plan needs, so that damage stops a restore before it has changed anything. */
async function requireReady(
  project: Project,
  plan: RestorePlan,
  steps: readonly Step[],
  token: string | undefined,
): Promise<void> {
  if (token !== undefined && token !== plan.token) {
    throw new BelayError(
      'plan_changed',
      'The files have changed since the plan was made. Nothing was restored.',
      'Look at the new plan and confirm again.',
    )
  }
  const needed = new Set(steps.flatMap((step) => (step.action === 'write' ? step.wanted.oid : [])))
  await project.work.run(
    { label: 'Checking the checkpoint', total_files: needed.size, cancellable: true },
    async ({ pacer, report }) => {
      let doneFiles = 0
      for (const oid of needed) {
        const pieces = project.store.objects.stream(oid)
        while (!(await pieces.next()).done);
        report(++doneFiles)
        if (pacer.due) await pacer.pause()
      }
    },
  )
}

function write(project: Project, goal: Goal, steps: readonly Step[], temporaryName: string): Promise<Written> {
  const writer = new RestoreWriter(project.store.objects, goal.elsewhere ?? goal.root.path, temporaryName)
  const work = { label: 'Restoring', total_files: steps.length, cancellable: false }
  return project.work.run(work, (progress) => writer.apply(steps, goal.target.record.root_mode, progress))
}

function toResult(plan: RestorePlan, { done, kept }: Written, undo: string | null): RestoreResult {
  const summary = summarize(done)
  const restored = [...summary.rewrite, ...summary.bring_back].toSorted()
  return { restored, deleted: summary.delete, kept: [...plan.kept, ...kept], undo }
}

function describeGoal({ action, target, scope }: Goal): string {
  if (action === 'undo') return 'Before undoing a restore'
  if (action === 'finish') return 'Before finishing an interrupted restore'
  if (scope.named.length === 0) return `Before restoring “${target.metadata.reason}”`
  return `Before restoring ${scope.named.length === 1 ? `\`${scope.named[0]}\`` : counted(scope.named.length, 'path')}`
}

function recordOutcome(
  project: Project,
  { action, root, target, elsewhere }: Goal,
  { restored, deleted, kept }: RestoreResult,
): void {
  const what = action === 'undo' ? 'Undid the last restore' : `Restored “${target.metadata.reason}”`
  const counts = `${counted(restored.length, 'file')} restored, ${deleted.length} deleted, ${kept.length} kept as they were.`
  project.journal.record({
    kind: 'restore',
    level: kept.length > 0 ? 'warning' : 'info',
    message: elsewhere === null ? what : `${what} into \`${elsewhere}\``,
    detail: [counts, ...kept.slice(0, 10).map(({ path, reason }) => `${path}: ${reason}.`)].join(' '),
    root: root.path,
    snapshot_id: target.metadata.id,
  })
}
