import { join, relative } from 'node:path'
import type { Command } from 'commander'
import { realPath } from '../../core/base/files/paths.ts'
import type { FoundVersion } from '../../shared/authorship.ts'
import { positiveInteger } from '../context/arguments.ts'
import type { CliContext, Reply, Runner } from '../context/context.ts'
import { toPathBelowRoot } from '../context/root-paths.ts'
import { dim, pastable } from '../terminal/text.ts'
import { blameView, searchView } from '../views/authorship.ts'

const USUAL_RESULTS = 20

async function blame(context: CliContext, typed: string): Promise<Reply> {
  const found = await context.call('files.blame', { dir: context.dir, path: await toPathBelowRoot(context, typed) })
  return { json: found.lines, text: blameView(found), keepLines: true }
}

async function search({ call, dir, json }: CliContext, text: string, count: number | undefined): Promise<Reply> {
  const limit = count ?? (json ? undefined : USUAL_RESULTS)
  const found = await call('history.search', { dir, text, ...(limit && { limit }) })
  const root = await call('root.status', { dir })
  const wayBack = ({ path, change, snapshot_id, turn }: FoundVersion): string | null => {
    if (snapshot_id === null)
      return dim(`No snapshot has it now.${turn ? ` \`belay diff --turn ${turn}\` shows it.` : ''}`)
    if (change === 'added') return dim(`Saved in ${pastable(snapshot_id)}`)
    const typed = pastable(relative(realPath(dir), join(root.path, path)))
    return `\`belay restore ${pastable(snapshot_id)} -- ${typed}\` brings back the file as it was.`
  }
  return { json: found, text: searchView(found, wayBack, '`-n COUNT` shows more.') }
}

export function addAuthorshipCommands(program: Command, run: Runner): void {
  program
    .command('blame')
    .description('show who last changed each line of a file')
    .argument('<path>', 'the file')
    .action((path: string) => run((context) => blame(context, path)))

  program
    .command('search')
    .description('find text in prompts and in all saved versions')
    .argument('<text>', 'taken literally; case counts only if it has a capital letter')
    .option(
      '-n, --limit <count>',
      `the most prompts and versions to show (${USUAL_RESULTS}, or all with --json)`,
      positiveInteger,
    )
    .action((text: string, { limit }: { limit?: number }) => run((context) => search(context, text, limit)))
}
