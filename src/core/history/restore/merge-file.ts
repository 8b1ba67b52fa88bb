import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { discard, temporaryPath } from '../../base/files/durable.ts'
import type { Git } from '../../base/git/git.ts'
import { isBinary } from '../../content/diff/line-count.ts'
import { sameFile, type FileEntry } from '../../content/store/folder.ts'
import { EMPTY_BLOB, LARGE_OBJECT_BYTES, type Oid } from '../../content/store/objects.ts'
import type { DraftObjects } from './edit-tree.ts'

export interface MergeTools {
  readonly objects: DraftObjects
  readonly mergeText: MergeText
}

interface Conflict {
  readonly conflict: string
}

/** Takes a change out of the current version of a file. Null means no file, in the versions and in the result. */
export async function mergeFile(
  tools: MergeTools,
  { before, after, now }: Versions<FileEntry | null>,
): Promise<FileEntry | null | Conflict> {
  if (sameFile(before, after) || sameFile(now, before)) return now
  if (sameFile(now, after)) return before
  if (!now) return { conflict: 'It has been deleted or moved since' }
  if (!before) return { conflict: 'The change added it, and it has been edited since' }
  if (!after) {
    // As in git, an empty file of the same name has nothing to conflict with.
    if (now.type === before.type && now.oid === EMPTY_BLOB) return before
    const isBack = now.oid === before.oid && now.type === before.type
    return isBack ? now : { conflict: 'The change deleted it, and another file has its name now' }
  }
  if ([before, after, now].some(({ type }) => type === 'symlink'))
    return { conflict: 'It has changed since, and a link cannot be merged' }

  const oid = await mergeContent(tools, { before: before.oid, after: after.oid, now: now.oid })
  if (typeof oid !== 'string') return oid
  const changedBits = before.mode ^ after.mode
  return { ...now, oid, mode: (now.mode & ~changedBits) | (before.mode & changedBits) }
}

async function mergeContent({ objects, mergeText }: MergeTools, oids: Versions<Oid>): Promise<Oid | Conflict> {
  const { before, after, now } = oids
  if (before === after || now === before) return now
  if (now === after) return before
  if ([before, after, now].some((oid) => objects.sizeOf(oid) > LARGE_OBJECT_BYTES))
    return { conflict: 'It has changed since, and is too large to merge' }
  const texts = { before: objects.read(before).body, after: objects.read(after).body, now: objects.read(now).body }
  if (Object.values(texts).some(isBinary))
    return { conflict: 'It has changed since, and a binary file cannot be merged' }

  const merged = await mergeText(texts)
  if (merged === 'overlaps') return { conflict: 'Later work changed the same lines, or those next to them' }
  if (merged === 'same_lines') return { conflict: 'Later work changed the same lines' }
  if (merged === 'too_slow') return { conflict: 'It has changed too much since to be merged in time' }
  return objects.add('blob', merged)
}

/** A file before a change, after it, and today. */
export interface Versions<T> {
  readonly before: T
  readonly after: T
  readonly now: T
}

export type MergeText = (versions: Versions<Buffer>) => Promise<Buffer | 'overlaps' | 'same_lines' | 'too_slow'>

const MERGE_WITHIN_MS = 10_000
/** Git exits with the number of conflicts, up to 127. */
const CONFLICT_CODES = Array.from({ length: 127 }, (_, index) => index + 1)

/** Returns a three-way merge by `git merge-file`. Use it under the write lock: it puts temporary files in the store. */
export function textMerger(git: Git, storeFolder: string, withinMs = MERGE_WITHIN_MS): MergeText {
  return async ({ before, after, now }) => {
    const files = [now, after, before].map((content) => ({ path: temporaryPath(storeFolder), content }))
    // A random label tells git's conflict markers from any that the text already has.
    const label = randomUUID()
    const signal = AbortSignal.timeout(withinMs)
    try {
      for (const { path, content } of files) writeFileSync(path, content, { mode: 0o600 })
      const args = ['merge-file', '--stdout', '--quiet', '-L', label, ...files.map(({ path }) => path)]
      const merged = await git.run(storeFolder, args, { expectedCodes: CONFLICT_CODES, signal })
      if (signal.aborted) return 'too_slow'
      return merged.includes(label) ? 'overlaps' : merged
    } catch (error) {
      if (signal.aborted) return 'too_slow'
      throw error
    } finally {
      for (const { path } of files) discard(path)
    }
  }
}
