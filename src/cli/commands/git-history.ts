import type { Command } from 'commander'
import { BelayError } from '../../shared/errors.ts'
import { countItems } from '../../shared/git-history.ts'
import { examples } from '../options.ts'
import { DRY_RUN_HELP } from '../restore-flow.ts'
import type { Reply, Runner, Session } from '../session.ts'
import { paragraphs } from '../terminal/layout.ts'
import { withProgress } from '../terminal/progress.ts'
import { canAsk, confirmOrCancel } from '../terminal/question.ts'
import { print, tell } from '../terminal/streams.ts'
import { dim } from '../terminal/text.ts'
import { historyLines, historyPlanLines } from '../views/git-history.ts'

async function list({ call, dir }: Session): Promise<Reply> {
  const history = await withProgress('Reading git history', call('git_history.get', { dir }))
  return { json: history, text: historyLines(history) }
}

async function restore({ call, dir, yes, json }: Session, names: string[], isDryRun: boolean): Promise<Reply> {
  const plan = await withProgress('Making a plan', call('git_history.plan', { dir, names }))
  if (plan.items.length === 0 && !plan.creates_repository)
    return { json: plan, text: ['There is nothing to bring back.'] }
  const lines = historyPlanLines(plan)
  if (isDryRun) return { json: plan, text: paragraphs(lines, [dim('This was a dry run. Nothing was changed.')]) }
  if (!yes) {
    tell([...lines, ''])
    if (!canAsk()) {
      throw new BelayError(
        'refused',
        'Nothing was changed: this needs your confirmation, and there is no terminal to ask on.',
        'Add --yes to go ahead, or --dry-run to see only the plan.',
      )
    }
    await confirmOrCancel('Go ahead?')
  } else if (!json) print([...lines, ''])
  const shown = plan.items.map(({ id }) => id)
  const done = await withProgress('Bringing it back', call('git_history.restore', { dir, names: shown }))
  return { json: done, text: [`Brought back ${countItems(done.items)}.`] }
}

export function addGitHistoryCommands(program: Command, run: Runner): void {
  const history = program
    .command('git-history')
    .description('list saved branches, tags and stashes, and bring lost ones back')
    .addHelpText(
      'after',
      examples([
        ['belay git-history', 'what is saved, and what is lost'],
        ['belay git-history restore', 'bring back a deleted .git, or all that is lost'],
        ['belay git-history restore feature', 'bring back one branch'],
      ]),
    )
    .action(() => run(list))
  history
    .command('restore')
    .description('bring back a deleted .git, or lost branches, tags and stashes')
    .argument('[name...]', 'names from `belay git-history`; without any, all that it offers')
    .option('--dry-run', DRY_RUN_HELP)
    .addHelpText('after', examples([['belay git-history restore feature --yes', 'bring back one branch, unasked']]))
    .action((names: string[], { dryRun }: { dryRun?: true }) =>
      run((session) => restore(session, names, dryRun ?? false)),
    )
}
