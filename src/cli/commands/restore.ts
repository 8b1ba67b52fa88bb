import { Option, type Command } from 'commander'
import { BelayError } from '../../shared/errors.ts'
import type { RestorePlan, RestoreRequest, RestoreResult } from '../../shared/restore.ts'
import { usageError } from '../exit-codes.ts'
import { examples, ID_HELP, notEmpty } from '../options.ts'
import { toRootPaths } from '../root-paths.ts'
import type { Reply, Runner, Session } from '../session.ts'
import { paragraphs } from '../terminal/layout.ts'
import { withProgress } from '../terminal/progress.ts'
import { canAsk, confirmOrCancel } from '../terminal/question.ts'
import { print, tell, warn } from '../terminal/streams.ts'
import { dim } from '../terminal/text.ts'
import { changesNothing, MAX_PATHS_SHOWN, planLines, resultLines } from '../views/restore.ts'
import { listCheckpoints } from './checkpoints.ts'

interface RestoreOptions {
  readonly dryRun?: true
  readonly to?: string
  readonly list?: true
  readonly all?: true
  readonly finish?: true
}

const DRY_RUN_HELP = 'show the whole plan and change nothing'

function makePlan({ call, dir }: Session, request: RestoreRequest): Promise<RestorePlan> {
  return withProgress('Making a plan', call('restore.plan', { dir, request }))
}

function predictedResult(plan: RestorePlan): RestoreResult {
  return {
    restored: [...plan.rewrite, ...plan.bring_back].toSorted(),
    deleted: plan.delete,
    kept: plan.kept,
    undo: null,
  }
}

function resultReply({ cwd }: Session, plan: RestorePlan, result: RestoreResult): Reply {
  const staleShell = cwd.deleted && result.undo !== null
  return {
    json: result,
    partial: result.kept.length > 0,
    text: paragraphs(
      resultLines(result, plan.destination),
      staleShell ? ['Your shell is still in the deleted folder. `cd "$PWD"` enters the restored one.'] : [],
    ),
  }
}

async function apply(session: Session, request: RestoreRequest, plan: RestorePlan, token?: string): Promise<Reply> {
  const { call, dir } = session
  const result = await withProgress(
    'Restoring',
    call('restore.apply', { dir, request, ...(token === undefined ? {} : { token }) }),
    async () => (await call('project.summary', { dir })).work,
  )
  return resultReply(session, plan, result)
}

async function dryRun(session: Session, request: RestoreRequest): Promise<Reply> {
  const plan = await makePlan(session, request)
  const { target, destination, rewrite, bring_back, preserved, warnings } = plan
  const verdict = changesNothing(plan) ? 'There is nothing to change.' : dim('This was a dry run. Nothing was changed.')
  return {
    json: { ...predictedResult(plan), target, destination, rewrite, bring_back, preserved, warnings },
    partial: plan.kept.length > 0,
    text: paragraphs(planLines(request.action, plan, Infinity), [verdict]),
  }
}

async function applyUnasked(session: Session, request: RestoreRequest): Promise<Reply> {
  const plan = await makePlan(session, request)
  if (session.json) for (const warning of plan.warnings) warn(warning)
  else print([...planLines(request.action, plan, MAX_PATHS_SHOWN), ''])
  // `latest` must stay the checkpoint that was just shown.
  return apply(session, request.action === 'restore' ? { ...request, id: plan.target.id } : request, plan)
}

async function askAndApply(session: Session, request: RestoreRequest): Promise<Reply> {
  const plan = await makePlan(session, request)
  tell([...planLines(request.action, plan, MAX_PATHS_SHOWN), ''])
  if (!canAsk()) {
    throw new BelayError(
      'refused',
      'Nothing was changed: this needs your confirmation, and there is no terminal to ask on.',
      'Add --yes to go ahead, or --dry-run to see only the plan.',
    )
  }
  if (request.action === 'restore' && changesNothing(plan)) return resultReply(session, plan, predictedResult(plan))
  await confirmOrCancel('Go ahead? The files as they are now are saved first.')
  try {
    return await apply(session, request, plan, plan.token)
  } catch (error) {
    if (!(error instanceof BelayError) || error.kind !== 'plan_changed') throw error
    warn('The files changed while you were deciding, so nothing was done. This is the new plan.')
    tell([''])
    return askAndApply(session, request)
  }
}

function carryOut(session: Session, request: RestoreRequest, options: RestoreOptions): Promise<Reply> {
  if (options.dryRun) return dryRun(session, request)
  return session.yes || options.to !== undefined ? applyUnasked(session, request) : askAndApply(session, request)
}

async function restore(
  session: Session,
  id: string,
  typed: readonly string[],
  options: RestoreOptions,
): Promise<Reply> {
  const paths = await toRootPaths(session, typed)
  const request: RestoreRequest = {
    action: 'restore',
    id,
    paths: paths.includes('') ? [] : [...paths],
    ...(options.to === undefined ? {} : { to: session.cwd.resolve(options.to) }),
  }
  return carryOut(session, request, options)
}

function chooseMode(
  id: string | undefined,
  paths: readonly string[],
  options: RestoreOptions,
): (session: Session) => Promise<Reply> {
  if (options.all && !options.list) {
    throw usageError('--all goes only with --list.', 'To restore every file, name no paths: belay restore ID')
  }
  if (id !== undefined && (options.list || options.finish)) {
    throw usageError(`${options.list ? '--list' : '--finish'} takes no checkpoint or path.`, 'Leave one of them out.')
  }
  if (options.list) return (session) => listCheckpoints(session, options.all ?? false)
  if (options.finish) return (session) => carryOut(session, { action: 'finish' }, options)
  if (id === undefined) {
    throw usageError('No checkpoint was named.', 'Pick one from `belay list`, or run `belay restore latest`.')
  }
  return (session) => restore(session, id, paths, options)
}

export function addRestoreCommands(program: Command, run: Runner): void {
  program
    .command('restore')
    .description('bring back the whole project, or some paths')
    .usage('[options] <id> [-- path...]')
    .argument('[id]', ID_HELP, notEmpty)
    .argument('[path...]', 'files or folders; without any, everything')
    .option('--dry-run', DRY_RUN_HELP)
    .option('--to <dir>', 'write to a new or empty folder instead', notEmpty)
    .addOption(new Option('--list', 'list the checkpoints').conflicts(['dryRun', 'to', 'finish']))
    .option('-a, --all', 'with --list, add the autosaves')
    .addOption(new Option('--finish', 'complete a restore that was cut short').conflicts('to'))
    .addHelpText(
      'after',
      examples([
        ['belay restore latest', 'show the plan, ask, then restore'],
        ['belay restore latest -- src .env', 'only these paths'],
        ['belay restore latest --to /tmp/look', 'a copy, leaving the project alone'],
        ['belay -C ~/code/shop restore latest', 'even after the folder was deleted'],
      ]),
    )
    .action((id: string | undefined, paths: string[], options: RestoreOptions) => run(chooseMode(id, paths, options)))

  program
    .command('undo')
    .description('take back the last restore; again to redo it')
    .option('--dry-run', DRY_RUN_HELP)
    .action((options: RestoreOptions) => run((session) => carryOut(session, { action: 'undo' }, options)))
}
