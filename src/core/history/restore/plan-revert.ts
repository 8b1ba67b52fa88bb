import { BelayError } from '../../../shared/errors.ts'
import type { Hunk } from '../../../shared/restore.ts'
import { pathsAndBelow } from '../../base/files/path-set.ts'
import { fileAt, lookUp, type FileEntry, type TreeRef } from '../../content/store/folder.ts'
import { addJson, LARGE_OBJECT_BYTES, sha1Hex, type ObjectReader } from '../../content/store/objects.ts'
import { DraftObjects, treeAfter } from './edit-tree.ts'
import { labelOf, type Goal } from './goal.ts'
import { mergeTrees, type Merged } from './merge-trees.ts'
import type { PlannedGoal } from './plan.ts'
import type { RevertedChange } from './revert-range.ts'
import { takeOutTurns, type MergedTurns } from './revert-turns.ts'
import { planSafeSteps } from './safe-steps.ts'
import { attachSteps, summarize, type Step } from './steps.ts'
import type { TurnReversal } from './turn-selection.ts'
import { UNDO_ATTACHMENT, undoRecord, type UndoRecord } from './turn-standing.ts'
import { foldWaiting } from './warnings.ts'

/** A change to take out, or the steps of a revert that was cut short. */
export type Reversal =
  | RevertedChange
  | TurnReversal
  | { readonly name: string; readonly unfinished: readonly Step[]; readonly undo: UndoRecord | undefined }

/** Plans a revert as a restore to the current tree minus the change. Call it under the write lock. */
export async function planRevert(
  reader: ObjectReader,
  goal: Goal & { readonly reversal: Reversal },
  now: TreeRef,
): Promise<PlannedGoal> {
  const { reversal, scope, target } = goal
  const objects = new DraftObjects(reader)
  const destination = goal.root.path
  const isFinishing = 'unfinished' in reversal
  const merged: Merged & Partial<MergedTurns> = isFinishing
    ? { tree: treeAfter(objects, now, reversal.unfinished), conflicts: [], kept: [], preserved: [] }
    : await ('turns' in reversal ? takeOutTurns(objects, goal, reversal, now) : takeOut(objects, goal, reversal, now))
  const { steps, conflicts, ...planned } = await planSafeSteps(
    {
      reader: objects,
      platform: goal.platform,
      destination,
      target: merged.tree,
      targetRules: target.record.rules,
      current: now,
      isEdit: true,
      // The merge has already applied the scope, so let the planner apply every difference, whatever the file rules.
      scope: isFinishing ? scope : { ...scope, ...pathsAndBelow(['']), isTakingBack: true },
    },
    goal,
    merged.conflicts,
  )

  const undo = isFinishing ? reversal.undo : merged.taken && undoRecord(reversal.name, merged.taken, steps, planned)
  const stays = new Set([...planned.kept, ...planned.preserved].map(({ path }) => path))
  const details = merged.details && {
    ...merged.details,
    inferred: merged.details.inferred?.filter(({ path }) => !stays.has(path)),
  }
  const kept = foldWaiting([...merged.kept, ...planned.kept])
  return {
    steps,
    undo,
    attach: (writer) => ({
      ...attachSteps(writer, objects, isFinishing ? reversal.unfinished : steps),
      ...(undo && { [UNDO_ATTACHMENT]: addJson(writer, undo) }),
    }),
    plan: {
      token: sha1Hex(JSON.stringify([goal.action, destination, steps, kept, conflicts, planned.inUse])),
      target: labelOf(goal),
      destination,
      ...summarize(steps),
      kept,
      preserved: foldWaiting([...merged.preserved, ...planned.preserved]),
      warnings: [...(isFinishing ? [] : reversal.warnings), ...planned.warnings],
      revert: { name: reversal.name, conflicts, ...details },
    },
  }
}

function takeOut(objects: DraftObjects, { scope }: Goal, change: RevertedChange, now: TreeRef): Promise<Merged> {
  const after = change.after ?? now
  const before = change.hunk ? withoutHunk(objects, change.before, after, change.hunk) : change.before
  const unknown = scope.named.find((path) => ![before, after, now].some((tree) => lookUp(objects, tree, path)))
  if (unknown !== undefined) {
    throw new BelayError(
      'not_found',
      `${unknown} is not in that change, nor in the project.`,
      'Check the name. `belay show` lists what a checkpoint changed.',
    )
  }
  return mergeTrees({ objects, mergeText: change.mergeText }, { before, after, now }, scope)
}

const NEWLINE = 0x0a

/** A file's bytes, split into a hunk's lines and the parts before and after them. */
interface Cut {
  readonly head: Buffer
  readonly lines: Buffer
  readonly tail: Buffer
}

/** The `after` tree with one hunk undone, so that the two trees differ by that hunk alone. */
function withoutHunk(objects: DraftObjects, before: TreeRef, after: TreeRef, hunk: Hunk): TreeRef {
  const { path } = hunk
  const saved = fileAt(objects, after, path)
  const old = cutAround(objects, fileAt(objects, before, path), hunk.before)
  const changed = cutAround(objects, saved, hunk.after)
  // A last line with no ending would run into whatever has been added below it.
  if (!saved || !old || !changed || (changed.tail.length > 0 && old.lines.at(-1) !== NEWLINE)) {
    throw new BelayError(
      'refused',
      `\`${path}\` has changed since this diff was shown, so nothing was reverted.`,
      'Look at the new diff, and choose the hunk again.',
    )
  }
  const oid = objects.add('blob', Buffer.concat([changed.head, old.lines, changed.tail]))
  return treeAfter(objects, after, [{ action: 'write', path, wanted: { ...saved, oid }, saved }])
}

/** Splits a file at a hunk. Null if its lines there differ from the text that the user saw. */
function cutAround(objects: DraftObjects, entry: FileEntry | null, { line, text }: Hunk['after']): Cut | null {
  if (entry?.type !== 'file' || objects.sizeOf(entry.oid) > LARGE_OBJECT_BYTES) return null
  const { body } = objects.read(entry.oid)
  // A hunk includes context lines, so only an empty file gives empty text.
  if (text === '' && body.length > 0) return null
  const start = skipLines(body, 0, line - 1)
  const end = skipLines(body, start, text.match(/[^\n]*\n|[^\n]+/g)?.length ?? 0)
  const lines = body.subarray(start, end)
  return lines.toString() === text ? { head: body.subarray(0, start), lines, tail: body.subarray(end) } : null
}

function skipLines(body: Buffer, from: number, count: number): number {
  let at = from
  for (let left = count; left > 0 && at < body.length; left--) at = body.indexOf(NEWLINE, at) + 1 || body.length
  return at
}
