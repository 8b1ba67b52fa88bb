import { orNull } from '../../base/files/paths.ts'
import { isBinary } from '../../content/diff/line-count.ts'
import { splitLines } from '../../content/diff/line-edits.ts'
import type { Project } from '../../content/project/project.ts'
import type { FileEntry } from '../../content/store/folder.ts'
import { EMPTY_BLOB, LARGE_OBJECT_BYTES, type Oid } from '../../content/store/objects.ts'
import { changesBetween, changesOfTurn, nextChangeOf, type ChangeRecord } from '../../content/turns/changes.ts'

/** As in git, a file that keeps half of its lines is the same file. */
const LEAST_LIKENESS = 0.5
/** Past this many comparisons in one plan, only a rename that kept the content is found. */
const MOST_COMPARISONS = 5000

/** The files that came into one save, or into one turn. */
interface Arrivals {
  readonly added: readonly ChangeRecord[]
  readonly byContent: ReadonlyMap<Oid | undefined, readonly ChangeRecord[]>
}

/** Tells renames from the recorded changes, where each is a deletion and an addition. */
export class Renames {
  readonly #project: Project
  readonly #arrivals = new Map<string, Arrivals>()
  readonly #lines = new Map<Oid, ReadonlySet<string>>()
  #comparisons = 0

  constructor(project: Project) {
    this.#project = project
  }

  /** The change that brought a deleted file in under another name: in the same save, or else in the same turn. */
  arrivalOf(deletion: ChangeRecord): ChangeRecord | undefined {
    const { turns } = this.#project
    const { root_id, sequence, turn, before, after } = deletion
    if (!before || after) return undefined
    const inSave = this.#arrivalsIn(`save ${sequence}`, () => changesBetween(turns, root_id, sequence - 0.25, sequence))
    const found = this.#bestIn(inSave, deletion, before)
    if (found || turn === null) return found
    const inTurn = this.#arrivalsIn(`turn ${turn}`, () =>
      changesOfTurn(turns, turn).filter((change) => change.root_id === root_id && !change.before),
    )
    return this.#bestIn(inTurn, deletion, before)
  }

  /** Whether much the same file was next put back at its path, so that what moved away was only a backup. */
  cameBack({ root_id, path, n, before }: ChangeRecord): boolean {
    const back = nextChangeOf(this.#project.turns, root_id, path, n)?.after
    return Boolean(before && back && (before.oid === back.oid || this.#likeness(before, back) >= LEAST_LIKENESS))
  }

  #arrivalsIn(key: string, read: () => readonly ChangeRecord[]): Arrivals {
    const known = this.#arrivals.get(key)
    if (known) return known
    const written = read().filter(({ before, after }) => after && after.oid !== before?.oid)
    const added = written.filter(({ before }) => !before)
    const arrivals = { added, byContent: Map.groupBy(written, ({ after }) => after?.oid) }
    this.#arrivals.set(key, arrivals)
    return arrivals
  }

  #bestIn({ added, byContent }: Arrivals, { path }: ChangeRecord, gone: FileEntry): ChangeRecord | undefined {
    const same = byContent.get(gone.oid)?.filter((change) => change.path !== path) ?? []
    // Empty files are all alike, so only the name tells.
    const least = gone.oid === EMPTY_BLOB ? 1 : 0
    if (same.length > 0 || least > 0) return soleBest(same, (change) => sharedEnding(path, change.path), least)
    if (this.#comparisons + added.length > MOST_COMPARISONS) return undefined
    this.#comparisons += added.length
    const likeness = (change: ChangeRecord): number =>
      change.after && change.path !== path ? this.#likeness(gone, change.after) : 0
    return soleBest(added, likeness, LEAST_LIKENESS)
  }

  #likeness(one: FileEntry, other: FileEntry): number {
    const [a, b] = [this.#linesOf(one), this.#linesOf(other)]
    return a.intersection(b).size / Math.max(a.size, b.size, 1)
  }

  /** Without the lines that any file has, such as a closing brace. */
  #linesOf({ oid }: FileEntry): ReadonlySet<string> {
    const known = this.#lines.get(oid)
    if (known) return known
    const { objects } = this.#project.store
    const body = orNull(() => (objects.sizeOf(oid) > LARGE_OBJECT_BYTES ? null : objects.read(oid).body))
    const lines = new Set(body && !isBinary(body) ? splitLines(body).filter((line) => /[\w\x80-\xff]/.test(line)) : [])
    this.#lines.set(oid, lines)
    return lines
  }
}

/** Undefined for a tie: a guess could change the wrong file. */
function soleBest<T>(items: readonly T[], scoreOf: (item: T) => number, least: number): T | undefined {
  const [best, next] = items.map((item) => ({ item, score: scoreOf(item) })).toSorted((a, b) => b.score - a.score)
  return best && best.score >= least && best.score !== next?.score ? best.item : undefined
}

/** How many names two paths end with alike. */
function sharedEnding(one: string, other: string): number {
  const [a, b] = [one.split('/'), other.split('/')]
  let count = 0
  while (count < a.length && a.at(-1 - count) === b.at(-1 - count)) count++
  return count
}
