import { posix } from 'node:path'
import type { Pacer } from '../../base/pacer.ts'
import type { FileChange } from '../../content/diff/tree-diff.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { sameFile, type FileEntry } from '../../content/store/folder.ts'
import { EMPTY_BLOB } from '../../content/store/objects.ts'
import { CHANGE_COLUMNS, changesOfPath, parseChange, type ChangeRecord } from '../../content/turns/changes.ts'
import { Texts } from './texts.ts'
import { oidOf } from './writer.ts'

/** Git's threshold for a rename: the share of lines that both files have. */
const SIMILAR = 0.5
const MOST_COMPARED = 50

function distinctLines(texts: Texts, entry: FileEntry | null): Set<string> {
  const text = entry && texts.text(entry.oid)?.toString('latin1')
  return new Set(text?.match(/\S[^\r\n]*/g))
}

/** The deletion that a new file is the other half of, if it was renamed. */
export function renamedFrom<Deletion extends FileChange>(
  project: Project,
  { path, before, after }: FileChange,
  deletions: readonly Deletion[],
): Deletion | undefined {
  if (!after || after.oid === EMPTY_BLOB || deletions.length === 0) return undefined
  const name = posix.basename(path)
  const others = deletions.filter((deletion) => deletion.path !== path)
  const { true: namesakes = [], false: rest = [] } = Object.groupBy(others, (other) =>
    String(posix.basename(other.path) === name),
  )
  const candidates = [...namesakes, ...rest]
  const exact = candidates.find((candidate) => oidOf(candidate.before) === after.oid)
  // A file that was there already has its own past, unless another was moved over it.
  if (exact || before) return exact
  const texts = new Texts(project.store.objects)
  const lines = distinctLines(texts, after)
  const scored = candidates.slice(0, MOST_COMPARED).map((candidate) => {
    const old = distinctLines(texts, candidate.before)
    return { candidate, score: old.intersection(lines).size / Math.max(old.size, lines.size) }
  })
  return scored.filter(({ score }) => score >= SIMILAR).toSorted((a, b) => b.score - a.score)[0]?.candidate
}

function deletionsWhere(project: Project, where: string, ...values: (string | number)[]): ChangeRecord[] {
  return project.turns
    .prepare(`SELECT ${CHANGE_COLUMNS} FROM changes WHERE ${where} AND data ->> 'after' IS NULL ORDER BY n`)
    .all(...values)
    .map(parseChange)
    .filter(({ before }) => before !== null)
}

/** The changes that led to a file, oldest first, under its earlier names too. A rename starts from the old file. */
export async function lineageOf(project: Project, root: Root, start: string, pacer: Pacer): Promise<ChangeRecord[]> {
  const lineage: ChangeRecord[] = []
  const followed = new Set<number>()
  /** Collects the changes under one name, newest first, and returns the deletion of the name before it. */
  const collect = async (path: string, n: number): Promise<ChangeRecord | undefined> => {
    const changes = changesOfPath(project.turns, root.id, path).filter(
      (change) => change.n < n && !sameFile(change.before, change.after),
    )
    const inItsSaves = 'root_id = ?1 AND sequence IN (SELECT sequence FROM changes WHERE root_id = ?1 AND path = ?2)'
    const bySave = Map.groupBy(
      deletionsWhere(project, inItsSaves, root.id, JSON.stringify(path)),
      (row) => row.sequence,
    )
    for (let change = changes.pop(); change; change = changes.pop()) {
      if (pacer.due) await pacer.pause()
      const { kind, turn, before, after, sequence } = change
      const isBack = (kind === 'belay' || kind === 'git') && changes.some((old) => oidOf(old.before) === oidOf(after))
      // An agent may write the new file in one step, and delete the old one in another.
      const ofTurn = !before && kind === 'agent' && turn !== null ? deletionsWhere(project, 'turn = ?', turn) : []
      const deletions = [...(bySave.get(sequence) ?? []), ...ofTurn.filter((row) => row.root_id === root.id)]
      const unused = deletions.filter((deletion) => !followed.has(deletion.n))
      const source = isBack ? undefined : renamedFrom(project, change, unused)
      lineage.push(source ? { ...change, before: source.before } : change)
      if (source) return source
    }
    return undefined
  }
  let source = await collect(start, Infinity)
  while (source) {
    followed.add(source.n)
    source = await collect(source.path, source.n)
  }
  return lineage.toReversed()
}
