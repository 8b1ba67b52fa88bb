import { BelayError } from '../../../shared/errors.ts'
import type { FileDiff } from '../../../shared/snapshots.ts'
import { Pacer } from '../../base/pacer.ts'
import { isBinary } from '../../content/diff/line-count.ts'
import { forceLines } from '../../content/diff/merge-lines.ts'
import type { FileChange } from '../../content/diff/tree-diff.ts'
import { writePatch } from '../../content/diff/write-patch.ts'
import type { Project } from '../../content/project/project.ts'
import { sameFile, type FileEntry } from '../../content/store/folder.ts'
import { LARGE_OBJECT_BYTES } from '../../content/store/objects.ts'
import { hasContent, type ChangeRecord } from '../../content/turns/changes.ts'
import { DraftObjects } from '../../history/restore/edit-tree.ts'
import { changesOfWork, type Work } from '../../history/restore/turn-selection.ts'
import { contentOf } from '../../history/timeline/file-content.ts'
import { LARGEST_PATCH_BYTES, patchTooLarge } from '../../history/timeline/history.ts'

// What some work changed, as if nobody else had touched its files meanwhile.

export const ownChangesOf = (project: Project, work: Work): ChangeRecord[] =>
  changesOfWork(project, work).own.filter(({ kind, before, after }) => kind === 'agent' && !sameFile(before, after))

/** A file that is only shared gives the shared change. */
export function ownFileDiff(project: Project, work: Work, path: string, step?: number): FileDiff {
  const { own, shared } = changesOfWork(project, work)
  const all = [...own, ...shared].filter((change) => change.path === path)
  const certain = all.filter((change) => change.kind === 'agent' && (step === undefined || change.step === step))
  const [changes = []] = byFile(certain.length > 0 || step !== undefined ? certain : all)
  if (changes.length === 0)
    throw new BelayError(
      'not_found',
      `That work did not change ${path}.`,
      '`belay turn show` lists what a turn changed.',
    )
  const objects = new DraftObjects(project.store.objects)
  const change = combine(project, objects, changes)
  if (!change) throw noLongerStored(path)
  return { path, before: contentOf(objects, path, change.before), after: contentOf(objects, path, change.after) }
}

/** It applies to the files as the work found them. Files whose content is no longer stored are named above it. */
export async function ownPatch(project: Project, work: Work, withBinary: boolean): Promise<string> {
  const pacer = new Pacer()
  let [missing, patch] = ['', '']
  for (const changes of byFile(ownChangesOf(project, work))) {
    if (pacer.due) await pacer.pause()
    const objects = new DraftObjects(project.store.objects)
    const change = combine(project, objects, changes)
    if (change) patch += writePatch(objects, change, withBinary)
    else missing += `No longer stored: ${JSON.stringify(changes[0]?.path)}\n`
    if (patch.length > LARGEST_PATCH_BYTES) throw patchTooLarge()
  }
  return missing + patch
}

function noLongerStored(path: string): BelayError {
  return new BelayError(
    'not_found',
    `That version of ${path} is no longer stored.`,
    '`belay log` lists those that are.',
  )
}

function byFile(changes: readonly ChangeRecord[]): ChangeRecord[][] {
  const groups = Map.groupBy(changes, ({ root_id, path }) => `${root_id}/${path}`)
  return [...groups].toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, ofFile]) => ofFile)
}

/** Makes one file's changes again, one after another, on its first version. Null if content is missing. */
function combine(project: Project, objects: DraftObjects, changes: readonly ChangeRecord[]): FileChange | null {
  const runs: FileChange[] = []
  for (const { path, before, after } of changes) {
    const followsOn = runs.length > 0 && sameFile(runs.at(-1)?.after ?? null, before)
    runs.push({ path, before: followsOn ? (runs.pop()?.before ?? null) : before, after })
  }
  const [first, ...rest] = runs
  const erased = new Set(changes.flatMap((change) => change.erased ?? []))
  const isStored = (run: FileChange): boolean =>
    hasContent(project.store.objects, run) && ![run.before, run.after].some((side) => side && erased.has(side.oid))
  if (!first || !runs.every(isStored)) return null
  return { ...first, after: rest.reduce((file, run) => applied(objects, file, run), first.after) }
}

function applied(objects: DraftObjects, file: FileEntry | null, { before, after }: FileChange): FileEntry | null {
  if (!file || !before || !after) return after
  const [onto, base, changed] = [file, before, after].map(({ type, oid }) => {
    const body = type === 'file' && objects.sizeOf(oid) <= LARGE_OBJECT_BYTES ? objects.read(oid).body : null
    return body && !isBinary(body) ? body : null
  })
  if (!onto || !base || !changed) return after
  const mode = before.mode === after.mode ? file.mode : after.mode
  return { ...after, mode, oid: objects.add('blob', forceLines({ base, onto, changed })) }
}
