import { Command, CommanderError, Option } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import { toReport } from '../shared/errors.ts'
import { addAssessCommand } from './commands/assess.ts'
import { addChangeCommands } from './commands/changes.ts'
import { addCheckpointCommands } from './commands/checkpoints.ts'
import { addChunkCommands } from './commands/chunks.ts'
import { addConfigCommands } from './commands/config.ts'
import { addConnectCommands } from './commands/connect.ts'
import { addGitHistoryCommands } from './commands/git-history.ts'
import { addGuardCommands } from './commands/guard.ts'
import { addMcpCommand } from './commands/mcp.ts'
import { addProjectCommands } from './commands/projects.ts'
import { addProtectionCommands } from './commands/protection.ts'
import { addRestoreCommands } from './commands/restore.ts'
import { addServeCommand } from './commands/serve.ts'
import { addStageCommands } from './commands/stages.ts'
import { addStatusCommands } from './commands/status.ts'
import { addStoreCommands } from './commands/store.ts'
import { addTaskCommands } from './commands/tasks.ts'
import { EXIT, exitCodeFor } from './exit-codes.ts'
import { examples, notEmpty } from './options.ts'
import { createRunner, type GlobalFlags } from './session.ts'
import { guardStreams, print, printError } from './terminal/streams.ts'
import { plain } from './terminal/text.ts'

const FOOTER = `
ID is a checkpoint id, its git tag, an autosave id, or \`latest\`.
Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done in part.`

/**
 * Each command parses these for itself. Were they only on the top one, it would pick them out of
 * anywhere in the line, even from the text of `checkpoint -m "-Cleaned up"`.
 */
function addGlobalOptions(command: Command, flags: GlobalFlags, path = 'belay'): void {
  const group = 'Options for every command:'
  command
    .addOption(new Option('-C <dir>', 'act as if started in this folder').argParser(notEmpty).helpGroup(group))
    .addOption(new Option('--json', 'print one JSON value and nothing else').helpGroup(group))
    .addOption(new Option('-y, --yes', 'go ahead without asking').helpGroup(group))
    .addHelpOption(new Option('-h, --help', 'show this help').helpGroup(group))
    .on('option:C', (dir: string) => flags.dirs.push(dir))
    .on('option:json', () => (flags.json = true))
    .on('option:yes', () => (flags.yes = true))
    .showHelpAfterError(`Run \`${path} --help\` to see how to use it.`)
  for (const child of command.commands) addGlobalOptions(child, flags, `${path} ${child.name()}`)
}

function createProgram(flags: GlobalFlags): Command {
  const program = new Command('belay')
    .description('Automatic checkpoints for projects that AI coding agents work in.')
    .enablePositionalOptions()
    .exitOverride()
    .configureHelp({ subcommandTerm: (command) => `${command.name()} ${argumentsOf(command)}`.trim() })
    .configureOutput({ outputError: (text, write) => write(text.split('\n').map(plain).join('\n')) })
    .option('-V, --version', 'print the version')
    .addHelpText(
      'after',
      examples([
        ['belay add', 'protect this folder'],
        ['belay checkpoint -m "Tests pass"', 'take a checkpoint now'],
        ['belay diff latest', 'see what changed since'],
        ['belay restore latest -- src/app.ts', 'bring one file back'],
        ['belay undo', 'take that restore back'],
      ]),
    )
    .addHelpText('after', FOOTER)

  const run = createRunner(flags)
  program.commandsGroup('Projects:')
  addProjectCommands(program, run)
  addProtectionCommands(program, run)
  addStoreCommands(program, run)
  addConfigCommands(program, run)
  addServeCommand(program, flags)
  program.commandsGroup('Checkpoints:')
  addCheckpointCommands(program, run)
  addChangeCommands(program, run)
  addRestoreCommands(program, run)
  addGitHistoryCommands(program, run)
  program.commandsGroup('Agents:')
  addConnectCommands(program, run)
  addAssessCommand(program, run)
  addGuardCommands(program, flags)
  addMcpCommand(program, flags)

  program.commandsGroup('Tasks:')
  addTaskCommands(program, run)
  addStatusCommands(program, run)
  addStageCommands(program, run)
  addChunkCommands(program, run)
  program.commandsGroup('Help:').helpCommand('help [command]', 'show the options and examples of a command')
  addGlobalOptions(program, flags)
  return program
}

function argumentsOf(command: Command): string {
  if (command.commands.length > 0) return '<command>'
  return command.registeredArguments
    .map((argument) => {
      const name = `${argument.name()}${argument.variadic ? '...' : ''}`
      return argument.required ? `<${name}>` : `[${name}]`
    })
    .join(' ')
}

/** Sets `process.exitCode` and never calls `exit`, which would cut off output that a pipe has yet to take. */
export async function runCommandLine(args: readonly string[]): Promise<void> {
  guardStreams()
  const program = createProgram({ dirs: [], json: false, yes: false })
  program.on('option:version', () => {
    print([args.includes('--json') ? JSON.stringify(manifest.version) : manifest.version])
    throw new CommanderError(EXIT.done, 'commander.version', manifest.version)
  })
  try {
    await program.parseAsync(args, { from: 'user' })
  } catch (error) {
    if (error instanceof CommanderError) {
      if (error.exitCode !== EXIT.done) process.exitCode = EXIT.usage
      return
    }
    const report = toReport(error)
    printError(report)
    process.exitCode = exitCodeFor(report.kind)
  }
}
