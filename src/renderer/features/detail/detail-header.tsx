import type { ReactNode } from 'react'
import { AGENT_NAMES } from '../../../shared/agents.ts'
import { oneLine } from '../../../shared/format.ts'
import { TRIGGERS, type Loss, type Metadata } from '../../../shared/snapshots.ts'
import { Banner } from '../../ui/banner.tsx'
import { Button } from '../../ui/button.tsx'
import { Pill } from '../../ui/pill.tsx'
import { Sentence } from '../../ui/text.tsx'
import { formatMoment } from '../../ui/time-format.ts'
import { Time } from '../../ui/time.tsx'
import { attempt } from '../../ui/toasts.tsx'
import { visible } from '../../ui/visible.ts'
import { useDir } from '../projects/project-scope.tsx'
import { bringBack } from '../restore/restore-store.ts'
import { describeLoss, factsOf, PRIORITY_TONES } from '../timeline/snapshot-facts.ts'
import { NowSummary } from '../timeline/snapshot-row.tsx'
import { SnapshotActions } from './snapshot-actions.tsx'
import styles from './detail.module.css'

export function NowHeader(): ReactNode {
  return (
    <div className={styles.header}>
      <div className={styles.titleLine}>
        <h2>The files as they are now</h2>
      </div>
      <p className={styles.facts}>
        <NowSummary />
      </p>
    </div>
  )
}

export function SnapshotHeader({ snapshot }: { readonly snapshot: Metadata }): ReactNode {
  const { trigger, branch, stage, loss, agent, task, command, reason } = snapshot
  const facts = [
    agent && AGENT_NAMES[agent],
    task && `Task “${oneLine(task, 80)}”`,
    branch && `On ${branch}`,
    stage && `Stage ${stage}`,
    ...factsOf(snapshot),
  ].flatMap((fact) => (fact ? [` · ${visible(fact)}`] : []))
  return (
    <div className={styles.header}>
      <div className={styles.titleLine}>
        <h2 title={visible(snapshot.reason)}>
          <Sentence text={snapshot.reason} />
        </h2>
        <SnapshotActions snapshot={snapshot} />
      </div>
      <p className={styles.facts}>
        {trigger !== 'autosave' && (
          <Pill tone={PRIORITY_TONES[snapshot.priority]}>
            {TRIGGERS[trigger].label} · risk {snapshot.risk_score.toFixed(1)}
          </Pill>
        )}
        <Time at={snapshot.timestamp} format={formatMoment} />
        {facts.join('')}
        {snapshot.kind === 'autosave' && trigger !== 'autosave' && ' · Now kept as an autosave'}
      </p>
      {snapshot.summary && <p className={styles.facts}>Model summary: {visible(snapshot.summary)}</p>}
      {command && !reason.includes(command) && (
        <pre className={styles.command}>{command.split('\n').map(visible).join('\n')}</pre>
      )}
      {loss && <LossBanner id={snapshot.id} loss={loss} />}
      {snapshot.warnings.map((warning) => (
        <Banner key={warning} tone="warning" title={<Sentence text={warning} />} />
      ))}
    </div>
  )
}

function LossBanner({ id, loss }: { readonly id: string; readonly loss: Loss }): ReactNode {
  const dir = useDir()
  return (
    <Banner
      tone="danger"
      title={
        <>
          Right after this: <strong>{describeLoss(loss)}</strong>
          {loss.not_in_git > 0 && `, ${loss.not_in_git.toLocaleString('en-US')} of them not in git`}.
        </>
      }
      actions={<Button onPress={() => attempt(bringBack(dir, id))}>Bring them back</Button>}
    />
  )
}
