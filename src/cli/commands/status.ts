import type { Command } from 'commander'
import { examples, notEmpty } from '../options.ts'
import type { Reply, Runner, Session } from '../session.ts'
import { plain } from '../terminal/text.ts'
import { textBlock } from '../views/tasks.ts'

async function status({ call, dir }: Session): Promise<Reply> {
  const { markdown, ...check } = await call('board.check', { dir })
  return { json: check, text: textBlock(markdown) }
}

async function handoff({ call, dir, cwd }: Session, output: string | undefined): Promise<Reply> {
  if (output === undefined) {
    const markdown = await call('board.handoff', { dir })
    return { json: { markdown }, text: textBlock(markdown) }
  }
  const saved = await call('board.saveHandoff', { dir, file: cwd.resolve(output) })
  return { json: saved, text: [`The handoff is in ${plain(saved.file)}`] }
}

export function addStatusCommands(program: Command, run: Runner): void {
  program
    .command('status')
    .description('run the status check, and print it as Markdown')
    .addHelpText('after', examples([['belay status --json', '`next` is anomaly, handoff or report']]))
    .action(() => run(status))
  program
    .command('handoff')
    .description('print the document to carry on from')
    .option('-o, --output <file>', 'save it to a Markdown file instead', notEmpty)
    .action(({ output }: { output?: string }) => run((session) => handoff(session, output)))
}
