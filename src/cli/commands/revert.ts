import { Option, type Command } from 'commander'
import { ID_HELP, notEmpty, TURN_HELP } from '../context/arguments.ts'
import type { Reply, Runner, CliContext } from '../context/context.ts'
import { toRootPaths } from '../context/root-paths.ts'
import { DRY_RUN_HELP } from '../terminal/confirm.ts'
import { usageError } from '../terminal/exit-codes.ts'
import { runRestore } from './restore-flow.ts'

interface RevertOptions {
  readonly turn?: string[]
  readonly session?: string
  readonly task?: string
  readonly except?: string[]
  readonly shared?: string[]
  readonly from?: string
  readonly dryRun?: true
}

async function revertSnapshot(context: CliContext, words: readonly string[], options: RevertOptions): Promise<Reply> {
  const [id, ...typed] = words
  if (!id)
    throw usageError(
      'No checkpoint was named.',
      'Pick one from `belay list`, or name a turn with --turn or a task with --task.',
    )
  const paths = await toRootPaths(context, typed)
  const from = options.from === undefined ? {} : { from: options.from }
  return runRestore(context, { action: 'revert', id, paths, ...from }, options)
}

async function revertWork(context: CliContext, typed: string[], options: RevertOptions): Promise<Reply> {
  const { call, dir } = context
  const { task, session } = options
  // Resolve `last` now, so that a newer turn cannot replace the one that was shown.
  const turns = await Promise.all((options.turn ?? []).map((id) => call('turns.show', { dir, id })))
  const card = task === undefined ? undefined : await call('tasks.show', { dir, id: task })
  const [paths, except, include_shared] = await Promise.all(
    [typed, options.except, options.shared].map((words = []) => toRootPaths(context, words)),
  )
  const chosen = { turns: turns.map(({ id }) => id), session, task: card?.id, paths, except, include_shared }
  // The task may have run in another worktree.
  return runRestore({ ...context, dir: card?.root ?? dir }, { action: 'revert_turns', ...chosen }, options)
}

function revert(context: CliContext, words: string[], options: RevertOptions): Promise<Reply> {
  if (options.turn ?? options.session ?? options.task) return revertWork(context, words, options)
  if (options.except ?? options.shared)
    throw usageError('--except and --shared are for turns, sessions and tasks.', 'Name the paths to revert after `--`.')
  return revertSnapshot(context, words, options)
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, notEmpty(value)]

export function addRevertCommand(program: Command, run: Runner): void {
  program
    .command('revert')
    .description('take out one change, and keep later work')
    .usage('[options] <id> [-- path...]')
    .argument('[id]', ID_HELP, notEmpty)
    .argument('[path...]', 'files or folders; without any, the whole change')
    .option('--turn <turn>', `in place of a checkpoint, ${TURN_HELP} (repeatable)`, collect)
    .option('--session <id>', 'every turn of this session', notEmpty)
    .option('--task <id>', "this task's changes", notEmpty)
    .option('--except <path>', 'with those three, leave this as it is (repeatable)', collect)
    .option('--shared <path>', 'with those three, also undo this shared file (repeatable)', collect)
    .addOption(
      new Option('--from <id>', 'where the change starts, if not at the checkpoint before')
        .argParser(notEmpty)
        .conflicts(['turn', 'session', 'task']),
    )
    .option('--dry-run', DRY_RUN_HELP)
    .action((id: string | undefined, paths: string[], options: RevertOptions) => {
      const words = id === undefined ? [] : [id, ...paths]
      return run((context) => revert(context, words, options))
    })
}
