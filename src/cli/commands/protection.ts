import { InvalidArgumentError, type Command } from 'commander'
import { counted, formatBytes } from '../../shared/format.ts'
import type { ActivityEntry, Coverage, LeftOutPath } from '../../shared/projects.ts'
import { examples } from '../options.ts'
import { toPathBelowRoot } from '../root-paths.ts'
import type { Reply, Runner, Session } from '../session.ts'
import { cut, indent, paragraphs, table } from '../terminal/layout.ts'
import { withProgress } from '../terminal/progress.ts'
import { bold, dim, green, plain, prose, red, yellow, type Lines } from '../terminal/text.ts'
import { relativeTime } from '../terminal/time.ts'

const MAX_LEFT_OUT_SHOWN = 40
const MAX_ACTIVITY = 5000
const LEVEL_LABELS = { info: '', warning: yellow('warning: '), error: red('error: ') }

function leftOutLines(leftOut: readonly LeftOutPath[]): Lines {
  if (leftOut.length === 0) return ['Nothing is left out.']
  const render = (shown: readonly LeftOutPath[]): Lines =>
    table(shown.map(({ path, reason }) => [plain(path), dim(prose(reason))]))
  return paragraphs(
    [bold('Left out'), ...indent(cut(leftOut, MAX_LEFT_OUT_SHOWN, '--json lists them all', render))],
    leftOut.some((entry) => entry.can_include) ? [dim('`belay coverage --include PATH` saves one from now on.')] : [],
  )
}

function coverageLines(coverage: Coverage): Lines {
  const verdict = coverage.protected ? green('Protected:') : red('Not protected:')
  const size = `${counted(coverage.files_total, 'file')} saved, ${formatBytes(coverage.store_bytes)} of history.`
  return paragraphs(
    [`${verdict} ${size}`, ...indent(coverage.problems.map((problem) => yellow(prose(problem))))],
    leftOutLines(coverage.left_out),
  )
}

async function showCoverage(session: Session, include: string | undefined): Promise<Reply> {
  const { call, dir } = session
  const path = include === undefined ? null : await toPathBelowRoot(session, include)
  const coverage = await withProgress(
    'Looking at the files',
    path === null ? call('coverage.get', { dir }) : call('coverage.include', { dir, path }),
  )
  return { json: coverage, text: paragraphs(path ? [`Included ${bold(plain(path))}.`] : [], coverageLines(coverage)) }
}

function activityRows({ timestamp, kind, level, message, detail, snapshot_id }: ActivityEntry): readonly Lines[] {
  const id = snapshot_id && !message.includes(snapshot_id) ? `  ${dim(plain(snapshot_id))}` : ''
  const row = [relativeTime(timestamp), dim(kind), LEVEL_LABELS[level] + prose(message) + id]
  return detail ? [row, ['', '', dim(prose(detail))]] : [row]
}

async function showActivity({ call, dir }: Session, limit: number): Promise<Reply> {
  const entries = await call('activity.list', { dir, limit })
  return {
    json: entries,
    text: entries.length > 0 ? table(entries.flatMap(activityRows)) : ['Nothing has happened yet.'],
  }
}

function parseLimit(text: string): number {
  const limit = Number(text)
  if (Number.isInteger(limit) && limit >= 1 && limit <= MAX_ACTIVITY) return limit
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${MAX_ACTIVITY}.`)
}

export function addProtectionCommands(program: Command, run: Runner): void {
  program
    .command('coverage')
    .description('show what is protected and what is left out')
    .option('--include <path>', 'save a left-out file or folder from now on')
    .addHelpText('after', examples([['belay coverage --include data', 'protect a large ignored folder']]))
    .action((options: { include?: string }) => run((session) => showCoverage(session, options.include)))

  program
    .command('activity')
    .description('show what Belay did, and what went wrong')
    .option('-n, --limit <count>', 'how many entries, newest first', parseLimit, 50)
    .action((options: { limit: number }) => run((session) => showActivity(session, options.limit)))
}
