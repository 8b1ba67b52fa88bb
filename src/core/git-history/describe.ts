import type { GitHistory, HistoryItem } from '../../shared/git-history.ts'
import { repositoryAt } from '../git/repository.ts'
import type { Project } from '../project/project.ts'
import { historyFolder, readManifest, type LostTip, type Manifest, type Setting, type Tip } from './manifest.ts'
import { historyProblem, saveHistory } from './save.ts'

export const shortName = (ref: string): string => ref.replace(/^refs\/(heads|tags)\//, '')

export function toItem(tip: Tip | LostTip): HistoryItem {
  const { kind, ref, oid, message } = tip
  const lost = 'cause' in tip ? { at: tip.at, cause: tip.cause } : null
  // A dropped stash's number now belongs to another.
  const name = kind === 'stash' && lost ? 'stash' : shortName(ref)
  return { id: `${name}@${oid.slice(0, 10)}`, kind, name, oid, message, lost }
}

export function remotesIn(settings: readonly Setting[]): GitHistory['remotes'] {
  return settings.flatMap(([key, url]) => {
    const name = /^remote\.(.+)\.url$/.exec(key)?.[1]
    return name ? { name, url } : []
  })
}

/** What a restore brings back unasked, and what it brings back only by name. */
export function offered(saved: Manifest | null, isGone: boolean): { usual: Tip[]; byName: LostTip[] } {
  const { tips = [], lost = [] } = saved ?? {}
  if (isGone) return { usual: tips.filter(({ kind }) => kind !== 'other'), byName: lost }
  return {
    usual: lost.filter(({ cause }) => cause !== 'superseded'),
    byName: lost.filter(({ cause }) => cause === 'superseded'),
  }
}

export async function describeHistory(project: Project): Promise<GitHistory> {
  if (project.offSwitch() === null) await saveHistory(project, { signal: project.stopping.signal })
  const store = historyFolder(project)
  const saved = readManifest(store)
  const isPresent = repositoryAt(project.path) !== null
  const { usual, byName } = offered(saved, !isPresent)
  const absent = saved ? 'gone' : 'none'
  return {
    repository: isPresent ? 'present' : absent,
    problem: isPresent ? historyProblem(project).get() : null,
    saved_at: saved?.saved_at ?? null,
    store,
    branch: saved?.head ? shortName(saved.head) : null,
    remotes: remotesIn(saved?.settings ?? []),
    saved: offered(saved, true).usual.map(toItem),
    restorable: usual.map(toItem),
    also_kept: byName.map(toItem),
  }
}
