import type { RollbackRequest } from '../../../shared/api.ts'
import { BelayError } from '../../../shared/errors.ts'
import { counted, inBackticks, listed } from '../../../shared/format.ts'
import type { Candidate, ErrorAnalysis, RollbackReport, RollbackSources } from '../../../shared/rollback.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { walkLeftOut } from '../../content/store/folder.ts'
import { missingFolder, withCapture } from '../../history/save/capture.ts'
import { activeCards, type Card } from '../tasks/cards.ts'
import { analyzeLog } from './analyze-log.ts'
import { alternativesTo, guessRollback } from './choices.ts'
import { changedPaths, readHistory, type History } from './history.ts'
import type { Job } from './jobs.ts'
import { rankSnapshots, type Ranked } from './rank.ts'
import { toOption, touchesTests, type Rollback } from './rollback.ts'
import { sweepScratch } from './scratch-copy.ts'
import { isDependency } from './scratch-dependencies.ts'
import { searchHistory, type Search } from './search.ts'

function outputOf({ verification, failure, note }: Card): string {
  if (verification?.state === 'failed' && verification.output.trim() !== '') return verification.output
  return [...new Set([failure?.text, note])].filter(Boolean).join('\n')
}

/** The evidence to use when the user gives none: the verify command and the failed tasks' output. */
export function rollbackSources(project: Project, root: Root): RollbackSources {
  const failedMs = ({ ended_ms, touched_ms }: Card): number => ended_ms ?? touched_ms
  const failed_tasks = activeCards(project)
    .filter((card) => card.status === 'failed' && card.root === root.path)
    .toReversed()
    .toSorted((a, b) => failedMs(b) - failedMs(a))
    .map((card) => ({ id: card.id, title: card.title, output: outputOf(card) }))
    .filter(({ output }) => output !== '')
  return { verify_command: project.settings.values['verify.command'], failed_tasks }
}

const MOST_CANDIDATES = 10
const MOST_FILES_RANKED = 50

interface Evidence {
  /** Null when the verify command's output is to be the log. */
  readonly log: string | null
  readonly source: RollbackReport['error']['source']
  readonly command: string | null
}

function gatherEvidence(project: Project, root: Root, { error_log, verify }: RollbackRequest): Evidence {
  const { verify_command, failed_tasks } = rollbackSources(project, root)
  const command = verify === undefined ? verify_command : verify
  if (error_log?.trim()) return { log: error_log, source: 'log', command }
  if (command !== null) return { log: null, source: 'verify', command }
  if (failed_tasks[0]) return { log: failed_tasks[0].output, source: 'task', command }
  throw new BelayError(
    'invalid_input',
    'There is nothing to go on: no error log, no verify command and no failed task.',
    'Give the output of what failed (`--error-log FILE`), or a command that should pass (`--verify "npm test"`).',
  )
}

export async function recommendRollback(
  project: Project,
  root: Root,
  request: RollbackRequest,
  job: Job,
): Promise<RollbackReport> {
  if (root.isMissing()) throw missingFolder(project, root)
  const evidence = gatherEvidence(project, root, request)
  await sweepScratch(project)
  // No snapshot may hold today's tree, so clean-up must wait. Saves and restores go on.
  const lock = await job.lock(project.layout.cleanupLock, 'Waiting for clean-up or another search to end')
  try {
    const today = await withCapture(project, root, (now) => now)
    return await buildReport(await readHistory(project, root, today, job.pacer), evidence, request, job)
  } finally {
    lock.release()
  }
}

const suspectsIn = ({ files, related }: ErrorAnalysis): string[] => [...files, ...related]

async function buildReport(
  history: History,
  { log, source, command }: Evidence,
  { env, timeout_seconds, verify }: RollbackRequest,
  job: Job,
): Promise<RollbackReport> {
  const { project, root, today, known } = history
  const given = log === null ? null : analyzeLog(log, known)
  const timeoutMs = timeout_seconds === undefined ? null : timeout_seconds * 1000
  const search =
    command === null
      ? null
      : await searchHistory(history, { command, env: env ?? project.env, timeoutMs }, job, (output) => [
          ...new Set([...(given ? suspectsIn(given) : []), ...suspectsIn(analyzeLog(output, known))]),
        ])

  job.label = 'Ranking the checkpoints'
  const outcome = search?.summary.outcome
  const error = given ?? analyzeLog(outcome === 'already_passes' ? '' : (search?.log ?? ''), known)
  // The files that a search has shown to be at fault outweigh those that the log happens to name.
  const atFault = search?.found?.changes.map(({ path }) => path).slice(0, MOST_FILES_RANKED)
  const ranked = await rankSnapshots(history, atFault ?? suspectsIn(error), job.pacer)
  // The configured verify command may be unrelated to this log, so a guess is allowed. An explicit one is final.
  const mayGuess = !search || (given !== null && verify === undefined && outcome !== 'nothing_passes')
  const chosen = search?.found ?? (mayGuess ? await guessRollback(history, ranked) : null)

  const now = search ? await withCapture(project, root, ({ tree }) => tree) : today.tree
  const changed = changedPaths(history, today.tree, now)
  const outcomeOf = (rollback: Rollback) => search?.trials.outcomeOf(rollback)
  const present = (rollback: Rollback) =>
    toOption(history, rollback, changed.length === 0 && outcomeOf(rollback) === 'passed')
  const hasFailed = (rollback: Rollback): boolean => (outcomeOf(rollback) ?? 'passed') !== 'passed'
  const alternatives = chosen ? await alternativesTo(history, chosen, search?.lastGood ?? null, hasFailed) : []
  job.throwIfCancelled()
  return {
    error: { ...error, source },
    candidates: shortlist(ranked, chosen),
    recommendation: chosen && (await present(chosen)),
    alternatives: await Promise.all(alternatives.map(present)),
    advice: adviceFor(error, chosen, search),
    warnings: search ? searchWarnings(history, search, changed) : [],
    search: search?.summary ?? null,
    tree: today.tree.tree,
  }
}

/** The best candidates that are relevant to the error, always including the recommended one. */
function shortlist(ranked: readonly Ranked[], chosen: Rollback | null): Candidate[] {
  const isChosen = ({ snapshot }: Ranked): boolean => snapshot === chosen?.snapshot
  return ranked
    .filter((entry) => entry.paths.length > 0 || isChosen(entry))
    .filter((entry, index) => index < MOST_CANDIDATES || isChosen(entry))
    .map(({ candidate }) => candidate)
}

function describeSearch({ summary }: Search): string {
  const command = inBackticks(summary.command)
  const { states_tried, states_total } = summary
  switch (summary.outcome) {
    case 'found':
      return `${command} fails now, and passed in a scratch copy with just this rolled back.`
    case 'already_passes':
      return `${command} passes on a copy of the files as they are now, so it shows nothing to roll back.`
    case 'cannot_run':
      return `${command} could not be run: ${inBackticks(summary.output.trim().split('\n').at(-1) ?? '', 200)}.`
    case 'nothing_passes': {
      const tried = states_tried < states_total ? `${states_tried} tried of ${states_total}` : `${states_total} tried`
      return `Nothing passes: ${command} fails now and on every earlier state (${tried}). Fix forward.`
    }
  }
}

function adviceFor(error: ErrorAnalysis, chosen: Rollback | null, search: Search | null): string {
  const guess = 'This is a guess from the log, and has not been tested.'
  if (search) return chosen && !search.found ? `${describeSearch(search)} ${guess}` : describeSearch(search)
  if (chosen) return `${guess} With a verify command, Belay tests it first.`
  return error.files.length === 0
    ? 'The log names no file of this project. Fix forward, or give a verify command so that Belay can search.'
    : `No snapshot holds another version of ${listed(error.files)}. Fix forward, or give a verify command so that Belay can search.`
}

function searchWarnings({ project, root, today }: History, search: Search, changed: readonly string[]): string[] {
  const { summary, found, stoppedEarly, oversized } = search
  const isFruitless = summary.outcome === 'nothing_passes' || summary.outcome === 'cannot_run'
  const missing = (isFruitless ? [...walkLeftOut(project.store.objects, today.tree)] : [])
    .filter(([path, leftOut]) => !path.endsWith('__pycache__') && !isDependency(root.path, path, leftOut))
    .map(([path]) => path)
  return [
    changed.length > 0 &&
      `${listed(changed)} changed during the search, so nothing is verified for the files as they are now.`,
    found &&
      touchesTests(found) &&
      'It passed only with tests rewound or deleted. That may hide the fault, not mend it.',
    stoppedEarly && 'The search reached its limit of runs, so fewer files may be enough.',
    summary.timeouts > 0 && `${counted(summary.timeouts, 'run')} did not end in time, and counted as failing.`,
    missing.length > 0 &&
      `The scratch copy lacks what Belay does not save: ${listed(missing)}. The command must not need it.`,
    oversized.length > 0 && `The command ran without ${listed(oversized)}: ignored data that is too large to copy.`,
  ].filter((warning) => typeof warning === 'string')
}
