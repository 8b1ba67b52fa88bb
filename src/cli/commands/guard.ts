import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { constants } from 'node:os'
import type { Command } from 'commander'
import { checkpointsDisabled } from '../../core/home.ts'
import type { ApiCaller } from '../../shared/api.ts'
import { BelayError, systemCode, toReport } from '../../shared/errors.ts'
import { examples } from '../options.ts'
import type { GlobalFlags } from '../session.ts'
import { printError, warn } from '../terminal/streams.ts'
import { leaveWorkingDirectory } from '../working-directory.ts'

const quote = (word: string): string =>
  /^[\p{L}\p{N}_./:@%+=,-]+$/u.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`

/** The store stays closed while the command runs, which may be for hours. */
async function withService<T>(work: (call: ApiCaller) => Promise<T>): Promise<T> {
  const { connect } = await import('../../service/connect.ts')
  const client = await connect(process.env)
  return work(client.call).finally(() => client.close().catch(() => undefined))
}

async function saveFirst(input: { dir: string; command: string; id: string }): Promise<void> {
  const saved = checkpointsDisabled(process.env) ? [] : await withService((call) => call('guard.before', input))
  if (saved === null)
    throw new BelayError(
      'not_registered',
      `${input.dir} is not in a project that Belay protects.`,
      'Run `belay add` there.',
    )
  if (saved.length === 0)
    throw new BelayError(
      'refused',
      'Automatic saves are switched off, or the folder is gone.',
      '`belay coverage` says which.',
    )
  for (const { trigger, warnings } of saved)
    if (trigger === 'destructive_op') for (const warning of warnings) warn(warning)
}

/** Resolves to the exit code that a shell would report. */
function runCommand([program = '', ...args]: readonly string[], cwd: string): Promise<number> {
  const { ELECTRON_RUN_AS_NODE: _, ...env } = process.env
  return new Promise((resolve) => {
    const child = spawn(program, args, { cwd, env: { ...env, PWD: cwd }, stdio: 'inherit' })
    // The terminal sends Ctrl-C to the command itself.
    process.on('SIGINT', () => undefined)
    for (const signal of ['SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal))
    child.on('exit', (code, signal) => resolve(code ?? 128 + (signal ? constants.signals[signal] : 0)))
    child.on('error', (error) => {
      const hint = "Check its name. For a line of shell, use: belay guard -- sh -c '...'"
      printError({ message: `${program} cannot be run (${toReport(error).message}).`, hint })
      resolve(systemCode(error) === 'ENOENT' ? 127 : 126)
    })
  })
}

async function guard(words: readonly string[], flags: GlobalFlags, isStrict: boolean): Promise<void> {
  const dir = leaveWorkingDirectory().resolve(...flags.dirs)
  const input = { dir, command: words.map(quote).join(' '), id: randomUUID() }
  const isSaved = await saveFirst(input).then(
    () => true,
    (error: unknown) => {
      if (isStrict) throw error
      const { message, hint } = toReport(error)
      warn(`Nothing was saved first: ${message}`, `${hint} With --strict, the command would not run.`)
      return false
    },
  )
  process.exitCode = await runCommand(words, dir)
  // A failure has reported itself, and the exit code is the command's.
  if (isSaved) await withService((call) => call('guard.after', input)).catch(() => undefined)
}

export function addGuardCommands(program: Command, flags: GlobalFlags): void {
  program
    .command('guard')
    .description('save first, then run a command')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the program and its arguments')
    .option('--strict', 'do not run it if nothing could be saved')
    .passThroughOptions()
    .addHelpText('after', examples([['belay guard -- python tidy.py', 'passes on its output and its exit code']]))
    .action((words: string[], options: { strict?: true }) => guard(words, flags, options.strict ?? false))

  program
    .command('hook')
    .description("take one of an agent's events on stdin")
    .argument('<agent>', 'claude, codex or gemini')
    .addHelpText('after', '\n`belay connect` sets an agent up to call this. It always exits with 0.')
    .action(async (agent: string) => (await import('../hook.ts')).runHook([agent]))
}
