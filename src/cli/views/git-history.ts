import {
  countItems,
  KEEP_LOST_DAYS,
  LOSS_WORDS,
  type GitHistory,
  type HistoryItem,
  type HistoryPlan,
} from '../../shared/git-history.ts'
import { facts, indent, paragraphs, table } from '../terminal/layout.ts'
import { bold, dim, plain, shortened, yellow, type Lines } from '../terminal/text.ts'
import { relativeTime } from '../terminal/time.ts'

const subject = ({ message }: HistoryItem): string => shortened(plain(message), 50)

function section(title: string, items: readonly HistoryItem[]): Lines {
  const rows = items.map((item) => [
    dim(item.kind),
    plain(item.lost ? item.id : item.name),
    subject(item),
    dim(item.lost ? `${LOSS_WORDS[item.lost.cause]}, ${relativeTime(item.lost.at)}` : item.oid.slice(0, 10)),
  ])
  return rows.length > 0 ? [bold(title), ...indent(table(rows))] : []
}

export function historyLines(history: GitHistory): Lines {
  const { repository, problem, saved_at, restorable } = history
  if (repository === 'none')
    return ["No git history is saved: the project's folder is not the top of a git repository."]
  return paragraphs(
    problem ? [yellow(`Git history is not being saved. ${plain(problem)}`)] : [],
    facts([
      ['Saved', saved_at ? relativeTime(saved_at) : 'not yet'],
      ['On branch', history.branch && plain(history.branch)],
      ['Remotes', plain(history.remotes.map(({ name }) => name).join(', '))],
      ['Kept in', saved_at && plain(history.store)],
    ]),
    repository === 'gone' ? [] : section('Saved', history.saved),
    section(
      repository === 'gone' ? 'The .git folder is gone. These can come back' : 'Lost, and can come back',
      restorable,
    ),
    section(`Also kept for ${KEEP_LOST_DAYS} days, to bring back by name`, history.also_kept),
    restorable.length > 0 ? ['To bring them back, run `belay git-history restore`.'] : [],
  )
}

export function historyPlanLines({ creates_repository, items, remotes }: HistoryPlan): Lines {
  const rows = items.map((item) => {
    const isRenamed = item.kind !== 'stash' && item.restored_as !== item.name
    return [dim(item.kind), plain(isRenamed ? `${item.name} as ${item.restored_as}` : item.name), subject(item)]
  })
  return [
    bold(`${creates_repository ? 'Create .git, with' : 'Add'} ${countItems(items)}`),
    ...indent(table([...rows, ...remotes.map((name) => [dim('remote'), plain(name), ''])])),
    dim('Working files, and the refs that exist, stay as they are.'),
  ]
}
