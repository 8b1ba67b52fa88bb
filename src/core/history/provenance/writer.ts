import type { FileEntry } from '../../content/store/folder.ts'
import type { ChangeRecord } from '../../content/turns/changes.ts'

/** Who made a change, as it is stored. Null if that was not recorded, or cannot be told. */
export type Writer = Pick<ChangeRecord, 'kind' | 'turn'> | null

export const oidOf = (entry: FileEntry | null | undefined): string | null => entry?.oid ?? null

/** Who took a file from `before` to `after`, given the changes that were recorded between them, oldest first. */
export function writerOfRun(
  changes: readonly ChangeRecord[],
  before: FileEntry | null,
  after: FileEntry | null,
): Writer {
  const ends = [before, ...changes.map((change) => change.after)].map(oidOf)
  const isUnbroken = changes.every((change, index) => oidOf(change.before) === ends[index])
  const [first] = changes
  if (!first || !isUnbroken || ends.at(-1) !== oidOf(after)) return null
  const isOne = changes.every(({ kind, turn }) => kind === first.kind && turn === first.turn)
  if (isOne) return first
  return { kind: changes.some(({ kind }) => kind === 'agent' || kind === 'shared') ? 'shared' : 'outside', turn: null }
}
