import { listed } from '../../../shared/format.ts'
import type { SearchSummary } from '../../../shared/rollback.ts'
import type { ShellResult } from '../../base/shell/run-shell.ts'
import type { TreeRef } from '../../content/store/folder.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import { findLastPassing, minimize } from './bisect.ts'
import { changedPaths, describeState, differingPaths, earlierVersions, versionOf, type History } from './history.ts'
import type { Job } from './jobs.ts'
import { planRollback, touchesTests, type Rollback } from './rollback.ts'
import { withScratchCopy } from './scratch-copy.ts'
import { isTestFile } from './test-files.ts'
import { Trials, type VerifyCommand } from './trials.ts'

export interface Search {
  readonly summary: SearchSummary
  readonly found: Rollback | null
  readonly lastGood: Snapshot | null
  /** All that was kept of the run on today's files. */
  readonly log: string
  readonly stoppedEarly: boolean
  readonly trials: Trials
  /** The ignored data that was too large for the scratch copy. */
  readonly oversized: readonly string[]
}

const MOST_STATES_TRIED = 48
const MOST_TIMEOUTS_WITHOUT_A_PASS = 4
const OUTPUT_SHOWN = 2000

/** The exit codes of sh and of cmd for a program that is missing or cannot be started. */
const couldNotStart = ({ exitCode }: ShellResult): boolean => [126, 127, 9009].includes(exitCode ?? 0)

/** Finds the last state that passes, then the fewest files to take from it. `suspectsOf` reads today's output. */
export function searchHistory(
  history: History,
  verify: VerifyCommand,
  job: Job,
  suspectsOf: (output: string) => readonly string[],
): Promise<Search> {
  return withScratchCopy(history, job, async (scratch) => {
    const { states, today } = history
    const trials = new Trials(history, scratch, verify, job)
    const tried = new Set<number>()
    let now: ShellResult
    let good: number | null = null
    do {
      now = await trials.today()
      if (now.outcome !== 'passed') good = await lastPassing(history, trials, tried, now, suspectsOf(now.output))
    } while (now.outcome !== 'passed' && good === null && trials.waitLonger())
    now = await trials.today()

    const fails = now.outcome !== 'passed'
    const [lastGood, firstBad] = fails && good !== null ? [states[good], states[good - 1]] : []
    const narrower = new Narrower(history, trials, suspectsOf(now.output))
    const cannotRun = trials.results.every(couldNotStart)
    let found: Rollback | null = null
    if (lastGood) found = await narrower.from(lastGood, firstBad?.tree ?? today.tree)
    else if (fails && !cannotRun) found = await narrower.byOlderVersions()

    const summary: SearchSummary = {
      command: verify.command,
      outcome: found ? 'found' : !fails ? 'already_passes' : cannotRun ? 'cannot_run' : 'nothing_passes',
      runs: job.runs.length,
      timeouts: trials.timeouts,
      states_tried: tried.size,
      states_total: states.length,
      last_good: lastGood ? describeState(lastGood) : null,
      first_bad: firstBad ? describeState(firstBad) : null,
      output: now.output.slice(-OUTPUT_SHOWN),
    }
    return {
      summary,
      found,
      lastGood: lastGood ?? null,
      log: now.output,
      stoppedEarly: narrower.stoppedEarly,
      trials,
      oversized: scratch.oversized,
    }
  })
}

function lastPassing(
  history: History,
  trials: Trials,
  tried: Set<number>,
  now: ShellResult,
  suspects: readonly string[],
): Promise<number | null> {
  const { states } = history
  const passes = async (index: number): Promise<boolean> => {
    const state = states[index]
    if (!state) return false
    tried.add(index)
    return trials.passes(await planRollback(history, state, 'full'), `All of “${describeState(state).title}”`)
  }
  const oldest = states.length - 1
  // If today's run hangs, recent states probably do too. Try old ones first: one pass shows how long a run takes.
  const first = now.outcome === 'timed_out' && oldest >= 0 ? [0.5, 0.75, 1].map((part) => Math.ceil(oldest * part)) : []
  const hints = earlierVersions(history, suspects)
    .take(8)
    .map((state) => states.indexOf(state))
    .toArray()
  const givesUp = (): boolean => tried.size >= MOST_STATES_TRIED || trials.timeouts > MOST_TIMEOUTS_WITHOUT_A_PASS
  return findLastPassing(states.length, passes, { first, hints, givesUp })
}

const MOST_SINGLES = 3
const MOST_VERSIONS = 6
const MOST_NARROWING_RUNS = 80

/** Looks for the fewest files whose rollback makes today's tree pass. */
class Narrower {
  /** True if the limit on runs was reached, so a smaller set of files may exist. */
  stoppedEarly = false
  readonly #history: History
  readonly #trials: Trials
  readonly #suspects: readonly string[]

  /** `suspects` are the files that the log points to. */
  constructor(history: History, trials: Trials, suspects: readonly string[]) {
    this.#history = history
    this.#trials = trials
    this.#suspects = suspects
  }

  /** Narrows down from `good`, the last state that passes as a whole. `firstBad` is the state after it. */
  async from(good: Snapshot, firstBad: TreeRef): Promise<Rollback> {
    const full = await planRollback(this.#history, good, 'full')
    const broke = new Set(changedPaths(this.#history, good.tree, firstBad))
    const named = new Set(this.#suspects)
    const weight = (path: string): number => Number(broke.has(path)) * 2 + Number(named.has(path))
    const changed = [...new Set(full.changes.map(({ path }) => path))].toSorted((a, b) => weight(b) - weight(a))
    const sources = changed.filter((path) => !isTestFile(path))
    const likely = sources.filter((path) => weight(path) > 0)

    const singles = likely.slice(0, MOST_SINGLES).map((path) => [path])
    const ofSources = await this.#smallest(good, [...singles, likely, sources])
    if (ofSources) return this.#newestVersion(ofSources)
    // The test may be newer than the fault that it finds, which then lies before the last good state.
    const older = await this.byOlderVersions()
    if (older) return older
    const withTests = [changed.filter((path) => weight(path) > 0), [...sources, ...changed.filter(isTestFile)]]
    return (await this.#smallest(good, withTests)) ?? full
  }

  /** Tries earlier versions of the source files that the log points to. */
  async byOlderVersions(): Promise<Rollback | null> {
    const history = this.#history
    const sources = this.#suspects.filter((path) => !isTestFile(path))
    for (const state of earlierVersions(history, sources).take(MOST_VERSIONS)) {
      const paths = differingPaths(history, state, sources).filter(
        (path) => versionOf(history, state.tree, path) !== 'absent',
      )
      const found = await this.#smallest(state, [paths])
      if (found) return found
    }
    return null
  }

  async #smallest(state: Snapshot, sets: readonly (readonly string[])[]): Promise<Rollback | null> {
    const passes = async (paths: readonly string[]): Promise<boolean> => (await this.#try(state, paths)) !== null
    for (const paths of sets) {
      if (!(await passes(paths))) continue
      const lastRun = this.#trials.results.length + MOST_NARROWING_RUNS
      const givesUp = (): boolean => (this.stoppedEarly = this.#trials.results.length >= lastRun)
      return this.#try(state, await minimize(paths, passes, givesUp))
    }
    return null
  }

  /** Looks for newer passing versions of the same files, which lose less. Their state may fail for another reason. */
  async #newestVersion(found: Rollback): Promise<Rollback> {
    const history = this.#history
    const isLater = ({ record }: Snapshot): boolean => record.sequence > found.snapshot.record.sequence
    const later = earlierVersions(history, found.paths).filter(isLater).toArray()
    // Those just after the last good state are the likeliest to be good as well.
    for (const state of later.slice(-MOST_VERSIONS)) {
      const better = await this.#try(state, differingPaths(history, state, found.paths))
      if (better && better.key !== found.key && !touchesTests(better)) return better
    }
    return found
  }

  async #try(state: Snapshot, paths: readonly string[]): Promise<Rollback | null> {
    // To a restore, no paths means everything.
    if (paths.length === 0) return null
    const rollback = await planRollback(this.#history, state, 'file', paths)
    const label = `Only ${listed(paths, 2)} from “${describeState(state).title}”`
    return (await this.#trials.passes(rollback, label)) ? rollback : null
  }
}
