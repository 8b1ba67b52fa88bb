import { counted } from '../../shared/format.ts'
import type { PathWithReason, RestorePlan, RestoreRequest, RestoreResult } from '../../shared/restore.ts'
import { truncatedList, indent, paragraphs, table } from '../terminal/layout.ts'
import { bold, dim, green, plain, prose, red, yellow, type Lines, type Paint } from '../terminal/text.ts'
import { relativeTime } from '../terminal/time.ts'

export const MAX_PATHS_SHOWN = 15

const TITLES: Readonly<Record<RestoreRequest['action'], string>> = {
  restore: 'Restore',
  recover: 'Bring back what was lost after',
  revert: 'Revert',
  revert_turns: 'Undo',
  undo: 'Undo the last restore, back to',
  finish: 'Finish restoring',
}

/** "3 files", "3 files and 1 folder". */
function countPaths(paths: readonly string[]): string {
  const folders = paths.filter((path) => path.endsWith('/')).length
  const files = paths.length - folders
  const parts = [files > 0 ? counted(files, 'file') : '', folders > 0 ? counted(folders, 'folder') : '']
  return parts.filter(Boolean).join(' and ')
}

function pathSection(verb: string, sign: string, paint: Paint, paths: readonly string[], limit: number): Lines {
  if (paths.length === 0) return []
  const render = (shown: readonly string[]): Lines => shown.map((path) => `${paint(sign)} ${plain(path)}`)
  return [
    bold(`${verb} ${countPaths(paths)}`),
    ...indent(truncatedList(paths, limit, '--dry-run lists them all', render)),
  ]
}

function reasonSection(title: string, entries: readonly PathWithReason[], limit: number): Lines {
  if (entries.length === 0) return []
  const render = (shown: readonly PathWithReason[]): Lines =>
    table(shown.map(({ path, reason }) => [plain(path), dim(prose(reason))]))
  return [title, ...indent(truncatedList(entries, limit, '--json lists them all', render))]
}

export function changesNothing(plan: RestorePlan): boolean {
  return plan.rewrite.length + plan.bring_back.length + plan.delete.length === 0
}

function heading(action: RestoreRequest['action'], { target, destination, revert }: RestorePlan): Lines {
  const { id, reason, timestamp } = target
  const [title, ...details] = revert
    ? [
        `${TITLES.revert} ${bold(prose(revert.name))}`,
        `${plain(id)} (${relativeTime(timestamp)})`,
        `in ${plain(destination)}`,
      ]
    : [
        `${TITLES[action]} ${bold(plain(id))}`,
        `${prose(reason)} (${relativeTime(timestamp)})`,
        `into ${plain(destination)}`,
      ]
  return [title, ...indent(details.map((detail) => dim(detail)))]
}

export function planLines(action: RestoreRequest['action'], plan: RestorePlan, limit: number): Lines {
  return paragraphs(
    heading(action, plan),
    pathSection('Rewrite', '~', yellow, plan.rewrite, limit),
    pathSection('Bring back', '+', green, plan.bring_back, limit),
    pathSection('Delete', '-', red, plan.delete, limit),
    reasonSection(red('In conflict, and will stay as they are'), plan.revert?.conflicts ?? [], limit),
    reasonSection(
      yellow(action === 'recover' ? 'Cannot come back' : 'Cannot be restored, and will be kept'),
      plan.kept,
      limit,
    ),
    reasonSection(bold('Left as they are'), plan.preserved, limit),
    plan.warnings.map((warning) => `${yellow('warning:')} ${prose(warning)}`),
  )
}

export function resultLines({ restored, deleted, kept, conflicts, undo }: RestoreResult, destination: string): Lines {
  const done = [
    restored.length > 0 ? `${conflicts ? 'reverted' : 'restored'} ${countPaths(restored)}` : '',
    deleted.length > 0 ? `deleted ${countPaths(deleted)}` : '',
  ].filter(Boolean)
  const verdict = kept.length + (conflicts?.length ?? 0) > 0 ? yellow('Done in part:') : green('Done:')
  const outcome = done.length > 0 ? `${verdict} ${done.join(', ')} in ${plain(destination)}.` : 'No file was changed.'
  const wayBack = undo && done.length > 0 ? `\`belay undo\` takes this back (${plain(undo)}).` : null
  return paragraphs(
    [outcome, ...(wayBack ? [dim(wayBack)] : [])],
    reasonSection(red('In conflict, not reverted'), conflicts ?? [], MAX_PATHS_SHOWN),
    reasonSection(yellow('Not restored'), kept, MAX_PATHS_SHOWN),
  )
}
