import { useState, type ReactNode } from 'react'
import { listed } from '../../../shared/format.ts'
import { countItems, LOSS_WORDS, type HistoryPlan } from '../../../shared/git-history.ts'
import { call } from '../../service/bridge.ts'
import { refreshQueries, useQuery } from '../../service/use-query.ts'
import { ErrorBanner } from '../../ui/banner.tsx'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Pill } from '../../ui/pill.tsx'
import { Pending } from '../../ui/states.tsx'
import { Muted, Sentence } from '../../ui/text.tsx'
import { Time } from '../../ui/time.tsx'
import { showToast } from '../../ui/toasts.tsx'
import { Checkbox } from '../../ui/toggles.tsx'
import { useAction } from '../../ui/use-action.ts'
import { visible } from '../../ui/visible.ts'
import { closeHistory, useGitHistory } from './git-history-store.ts'
import styles from './git-history.module.css'

export function GitHistoryDialog(): ReactNode {
  const dir = useGitHistory((state) => state.dir)
  return dir === null ? null : <PlanDialog key={dir} dir={dir} />
}

function PlanDialog({ dir }: { readonly dir: string }): ReactNode {
  const query = useQuery('git_history.plan', { dir, names: [] }, { fixed: true })
  const plan = query.value
  const [unticked, setUnticked] = useState<readonly string[]>([])
  const chosen = plan?.items.filter(({ id }) => !unticked.includes(id)) ?? []
  const restore = useAction(async () => {
    const { items } = await call('git_history.restore', { dir, names: chosen.map(({ id }) => id) })
    closeHistory()
    showToast({ tone: 'success', title: 'Git history is back', body: `Brought back ${countItems(items)}.` })
    await refreshQueries()
  })
  const effect = plan?.creates_repository ? 'Creates `.git` again' : 'Only adds to the repository'
  return (
    <Dialog
      title="Bring back git history"
      subtitle={plan && <Sentence text={`${effect}. Your working files stay as they are.`} />}
      size="large"
      onClose={closeHistory}
      footer={
        <>
          <Button onPress={closeHistory}>{restore.pending ? 'Close' : 'Cancel'}</Button>
          <Button variant="primary" isDisabled={chosen.length === 0} isPending={restore.pending} onPress={restore.run}>
            Bring back {chosen.length > 0 && countItems(chosen)}
          </Button>
        </>
      }
    >
      {plan ? (
        <ul className={styles.items} aria-label="Git history">
          {plan.items.map((item) => (
            <li key={item.id}>
              {!plan.creates_repository && (
                <Checkbox
                  aria-label={visible(item.id)}
                  isSelected={!unticked.includes(item.id)}
                  onChange={(on) => setUnticked(on ? unticked.filter((id) => id !== item.id) : [...unticked, item.id])}
                >
                  {null}
                </Checkbox>
              )}
              <ItemFacts item={item} />
            </li>
          ))}
        </ul>
      ) : (
        <Pending query={query} label="Making a plan" />
      )}
      {plan && plan.remotes.length > 0 && (
        <Muted>
          <Sentence text={`Remotes come back too, without passwords or tokens: ${listed(plan.remotes)}.`} />
        </Muted>
      )}
      {restore.error && <ErrorBanner error={restore.error} />}
    </Dialog>
  )
}

function ItemFacts({ item }: { readonly item: HistoryPlan['items'][number] }): ReactNode {
  const { kind, name, restored_as, message, lost, oid } = item
  return (
    <>
      <div className={styles.text}>
        <div>
          <strong>{visible(name)}</strong>
          {kind !== 'stash' && restored_as !== name && <Muted> comes back as {visible(restored_as)}</Muted>}
        </div>
        <div title={visible(message)}>
          <Muted>{visible(message)}</Muted>
        </div>
      </div>
      <Muted>
        {lost ? (
          <>
            {LOSS_WORDS[lost.cause]}, <Time at={lost.at} />
          </>
        ) : (
          <code>{oid.slice(0, 7)}</code>
        )}
      </Muted>
      <span className={styles.kind}>
        <Pill tone={kind === 'branch' ? 'info' : 'neutral'}>{kind}</Pill>
      </span>
    </>
  )
}
