import { HOUR_MS } from '../../base/clock.ts'
import { pathsAndBelow } from '../../base/files/path-set.ts'
import { relativeInside } from '../../base/files/paths.ts'
import type { OpenCommand } from '../../content/project/open-command.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { strongest, type Authorship, type Candidate, type ChangeRecord } from '../../content/turns/changes.ts'
import { stepByNumber, type StepRecord } from '../../content/turns/turns.ts'

// When in doubt, claim less: undoing too little is seen at once, and undoing someone else's work is not.

/** An agent that was killed reports no end, so an open call does not claim unnamed paths for ever. */
const LONGEST_CALL_MS = HOUR_MS

const NOBODY: Candidate = { turn: null, step: null, strength: 'named' }

/** What an open call may have written. */
export class Claim {
  /** Undefined for a call with no turn, such as `belay guard`'s. */
  readonly step: StepRecord | undefined
  readonly #named: ReadonlySet<string>
  readonly #isInFolder: (path: string) => boolean
  readonly #reported: ReadonlySet<string | null>
  readonly #isOpenEnded: boolean

  constructor(project: Project, root: Root, { claim, paths, reaches_further, started_at_ms }: OpenCommand) {
    this.step = claim && claim.step !== null ? stepByNumber(project.turns, claim.step) : undefined
    const named = claim?.paths ?? paths
    this.#named = new Set(named)
    this.#isInFolder = pathsAndBelow(named.filter((path) => path !== '')).covers
    this.#reported = new Set(this.step?.reported.map((path) => relativeInside(root.path, path)))
    const isForgotten = this.step?.open_call !== null && project.clock.now() - started_at_ms > LONGEST_CALL_MS
    this.#isOpenEnded = ((claim?.is_open_ended ?? reaches_further) || named.includes('')) && !isForgotten
  }

  /** The candidates that this call stands for. */
  on({
    path,
    before,
    after,
    changed_real_ms: changedMs,
  }: Pick<ChangeRecord, 'path' | 'before' | 'after' | 'changed_real_ms'>): Candidate[] {
    const { step } = this
    const strength = this.#strengthFor(path)
    if (strength === null) return []
    if (!step) return [{ ...NOBODY, strength }]
    const own = { turn: step.turn, step: step.n, strength }
    const wasDenied = step.was_asked && step.open_call !== null && step.ended_real_ms !== null
    if (step.type === 'edit' ? step.failed || wasDenied : wasDenied && strength === 'possible') return []
    if (changedMs === null) return [own]
    if (changedMs < (step.began_real_ms ?? -Infinity)) return []
    if (changedMs <= (step.ended_real_ms ?? Infinity)) return [own]
    // A folder's time is only the latest that a deletion in it can have been.
    if (before && !after) return step.open_call === null ? [own] : []
    // It has been written since the call ended, and the call may have written it too.
    return strength === 'named' && step.open_call === null ? [own, NOBODY] : []
  }

  #strengthFor(path: string): Candidate['strength'] | null {
    if (this.#named.has(path)) return 'named'
    if (this.#isInFolder(path)) return 'folder'
    if (this.#reported.has(path)) return 'reported'
    return this.#isOpenEnded ? 'possible' : null
  }
}

/** A command that was left running in the background claims nothing after its launch. */
export function openClaims(project: Project, root: Root): Claim[] {
  return root.openCommands.get().flatMap((open) => (open.goes_on ? [] : new Claim(project, root, open)))
}

export function decideAuthor(candidates: readonly Candidate[]): Authorship {
  const best = strongest(candidates)
  const turns = new Set(best.map(({ turn }) => turn))
  const [first] = best
  const nobody = { turn: null, step: null, certainty: null, candidates }
  if (turns.size > 1) return { kind: 'shared', ...nobody }
  if (!first || first.turn === null) return { kind: 'outside', ...nobody }
  const certainty = first.strength === 'possible' ? 'inferred' : 'named'
  return { kind: 'agent', turn: first.turn, step: best.length === 1 ? first.step : null, certainty, candidates }
}
