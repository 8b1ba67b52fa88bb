import { Option, type Command } from 'commander'
import { BelayError } from '../../shared/errors.ts'
import type { PreparedConversation } from '../../shared/turns.ts'
import { notEmpty } from '../context/arguments.ts'
import type { CliContext, Reply, Runner } from '../context/context.ts'
import { DRY_RUN_HELP, dryRunVerdict } from '../terminal/confirm.ts'
import { paragraphs } from '../terminal/layout.ts'
import { warn } from '../terminal/streams.ts'
import { plain, type Lines } from '../terminal/text.ts'
import { runRestore } from './restore-flow.ts'

interface RewindOptions {
  readonly filesOnly?: true
  readonly conversationOnly?: true
  readonly dryRun?: true
}

const NO_FILES = { restored: [], deleted: [], kept: [], conflicts: [], conflict_reasons: [], undo: null }

function conversationLines({ conversation }: PreparedConversation): Lines {
  if (!conversation) return []
  const opens = conversation.is_fresh
    ? 'That was the first prompt, so this starts a fresh conversation:'
    : 'This opens a new conversation that remembers only what came before that prompt:'
  return [opens, `  ${plain(conversation.shell_line)}`]
}

async function rewind(context: CliContext, typed: string, options: RewindOptions): Promise<Reply> {
  const { call } = context
  // Resolve `last` now, so that the files and the conversation go back to the same turn.
  const { id, root: dir } = await call('turns.show', { dir: context.dir, id: typed })
  const { turns, conversation_problem } = await call('turns.rewind_plan', { dir, id })
  const known = options.filesOnly ? null : conversation_problem
  const refuse = (problem: string): BelayError =>
    new BelayError('refused', problem, `\`belay rewind ${id} --files-only\` takes the files back.`)
  if (known !== null && options.conversationOnly) throw refuse(known)
  if (known !== null) warn(`Only the files can go back. ${known}`)

  const files: Reply =
    options.conversationOnly || turns.length === 0
      ? {
          json: NO_FILES,
          text: options.conversationOnly ? [] : ['Its changes, and the later ones, are already undone.'],
        }
      : await runRestore({ ...context, dir }, { action: 'revert_turns', turns: [...turns] }, options)

  const isWanted = !options.filesOnly && known === null
  const prepared =
    isWanted && !options.dryRun ? await call('turns.conversation', { dir, id }) : { conversation: null, problem: known }
  if (isWanted && prepared.problem !== null) {
    if (options.conversationOnly) throw refuse(prepared.problem)
    warn(`The conversation cannot go back. ${prepared.problem}`)
  }
  const forecast = [
    'The conversation can go back to before that prompt.',
    ...(files.json === NO_FILES ? [dryRunVerdict(false)] : []),
  ]
  return {
    ...files,
    json: { ...(files.json as object), conversation: prepared.conversation, conversation_problem: prepared.problem },
    text: paragraphs(files.text as Lines, isWanted && options.dryRun ? forecast : conversationLines(prepared)),
    // A command that is broken to fit the terminal cannot be pasted.
    keepLines: prepared.conversation !== null,
  }
}

export function addRewindCommand(program: Command, run: Runner): void {
  program
    .command('rewind')
    .description('go back to before a prompt, with the conversation')
    .argument('<turn>', "a turn's id, or `last`: the newest that changed files", notEmpty)
    .option('--files-only', 'undo it and the later turns of its session, and prepare no conversation')
    .addOption(new Option('--conversation-only', 'prepare the conversation, and change no file').conflicts('filesOnly'))
    .option('--dry-run', DRY_RUN_HELP)
    .action((turn: string, options: RewindOptions) => run((context) => rewind(context, turn, options)))
}
