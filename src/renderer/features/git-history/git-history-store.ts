import { create } from 'zustand'
import { countItems } from '../../../shared/git-history.ts'
import { call } from '../../service/bridge.ts'
import { dismissToast, showToast } from '../../ui/toasts.tsx'

interface GitHistoryState {
  /** The folder whose dialog is open. */
  readonly dir: string | null
  /** The losses that the banner no longer mentions. */
  readonly dismissed: ReadonlySet<string>
}

const TOPIC = 'git-history'

export const useGitHistory = create<GitHistoryState>(() => ({ dir: null, dismissed: new Set() }))

export function openHistory(dir: string): void {
  dismissToast(TOPIC)
  useGitHistory.setState({ dir })
}

export function closeHistory(): void {
  useGitHistory.setState({ dir: null })
}

export function dismissLosses(keys: readonly string[]): void {
  useGitHistory.setState(({ dismissed }) => ({ dismissed: new Set([...dismissed, ...keys]) }))
}

export async function offerHistory(dir: string): Promise<void> {
  const { restorable } = await call('git_history.get', { dir })
  if (restorable.length === 0) return
  const action = { label: 'Review…', run: () => openHistory(dir) }
  showToast(
    { tone: 'info', title: 'Git history can come back too', body: `Belay saved ${countItems(restorable)}.`, action },
    TOPIC,
  )
}
