import { Pin, Star, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import { counted } from '../../../shared/format.ts'
import { TRIGGERS, type Metadata } from '../../../shared/snapshots.ts'
import { useQuery } from '../../service/use-query.ts'
import { Pill } from '../../ui/pill.tsx'
import { LineCounts, Sentence } from '../../ui/text.tsx'
import { formatWithinDay } from '../../ui/time-format.ts'
import { Time } from '../../ui/time.tsx'
import { visible } from '../../ui/visible.ts'
import { useDir, useProject } from '../projects/project-scope.tsx'
import { describeLoss, factsOf, PRIORITY_TONES } from './snapshot-facts.ts'
import styles from './snapshot-row.module.css'

export function SnapshotRow({ snapshot }: { readonly snapshot: Metadata }): ReactNode {
  const { kind, trigger, stage, loss, warnings, reason } = snapshot
  const tone = PRIORITY_TONES[snapshot.priority]
  const plain = trigger === 'autosave'
  const facts = [...(stage && !reason.includes(stage) ? [`Stage ${visible(stage)}`] : []), ...factsOf(snapshot)]
  const size =
    trigger === 'baseline' ? (
      <span>{counted(snapshot.files_total, 'file')}</span>
    ) : (
      <span>
        {snapshot.files_changed === 0 ? 'No changes' : counted(snapshot.files_changed, 'file')}{' '}
        <LineCounts added={snapshot.lines_added} removed={snapshot.lines_removed} />
      </span>
    )
  return (
    <div className={styles.entry} data-kind={kind} data-tone={tone}>
      <div className={styles.headline}>
        {snapshot.milestone && <Star className={styles.star} aria-label="Milestone" />}
        <span className={styles.reason} title={visible(reason)}>
          <Sentence text={reason} />
        </span>
        {snapshot.pinned && <Pin className={styles.pin} aria-label="Pinned" />}
        {plain && <span className={styles.inline}>{size}</span>}
        <Time at={snapshot.timestamp} format={formatWithinDay} />
      </div>
      {!plain && (
        <div className={styles.details}>
          <Pill tone={tone}>
            {TRIGGERS[trigger].label} · {snapshot.risk_score.toFixed(1)}
          </Pill>
          {size}
        </div>
      )}
      {snapshot.summary && (
        <div className={styles.details} title="Written by a model">
          {visible(snapshot.summary)}
        </div>
      )}
      {!plain && facts.length > 0 && <div className={styles.details}>{facts.join(' · ')}</div>}
      {loss && (
        <div className={styles.alarm} data-tone="danger">
          <TriangleAlert />
          Then {describeLoss(loss)}
          {loss.not_in_git > 0 && `, ${loss.not_in_git.toLocaleString('en-US')} not in git`}
        </div>
      )}
      {warnings.length > 0 && (
        <div className={styles.alarm} data-tone="warning">
          <TriangleAlert />
          {counted(warnings.length, 'warning')}
        </div>
      )}
    </div>
  )
}

export function NowRow(): ReactNode {
  return (
    <div className={styles.entry} data-kind="now">
      <div className={styles.headline}>
        <span className={styles.reason}>Now</span>
      </div>
      <div className={styles.details}>
        <span>
          <NowSummary />
        </span>
      </div>
    </div>
  )
}

/** When the root was last saved, and how near the next checkpoint is. */
export function NowSummary(): ReactNode {
  const dir = useDir()
  const { off_switch } = useProject()
  const status = useQuery('root.status', { dir }).value
  const settings = useQuery('settings.get', { dir }).value?.values
  if (!status) return '\u00a0'
  if (status.missing) return 'The folder is missing'
  if (!status.last_saved_at) return 'Nothing is saved yet'
  let next = ''
  if (off_switch) next = ' · automatic saves are off'
  else if (settings?.['triggers.file_changes.enabled']) {
    next = ` · ${status.lines_counted.toLocaleString('en-US')} of ${counted(settings['triggers.file_changes.threshold'], 'line')} to a checkpoint`
  }
  return (
    <>
      Saved <Time at={status.last_saved_at} />
      {next}
    </>
  )
}
