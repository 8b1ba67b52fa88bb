import type { ReactNode } from 'react'
import { ProgressBar } from 'react-aria-components'
import { describeProgress, type Work } from '../../shared/projects.ts'
import { Button } from './button.tsx'
import { Muted } from './text.tsx'
import type { Tone } from './tone.ts'
import styles from './progress.module.css'

interface ProgressProps {
  readonly label: string
  readonly value: number
  /** Null while the total is unknown. */
  readonly max: number | null
  /** Takes the place of the accent colour. */
  readonly tone?: Tone | undefined
}

export function Progress({ label, value, max, tone }: ProgressProps): ReactNode {
  return (
    <ProgressBar
      className={styles.track}
      aria-label={label}
      data-tone={tone}
      value={value}
      maxValue={max || 1}
      isIndeterminate={max === null}
    >
      {({ percentage }) =>
        percentage === undefined ? (
          <div className={styles.sweep} />
        ) : (
          <div className={styles.fill} style={{ width: `${percentage}%` }} />
        )
      }
    </ProgressBar>
  )
}

/** A placeholder to show until the service first reports progress. */
export function pendingWork(label: string): Work {
  return { label, done_files: 0, total_files: null, cancellable: false }
}

export function WorkProgress({ work, onCancel }: { readonly work: Work; readonly onCancel: () => void }): ReactNode {
  return (
    <div className={styles.work}>
      <div className={styles.bar}>
        <span>{work.label}</span>
        <Muted>{describeProgress(work)}</Muted>
        <Progress
          label={work.label}
          value={work.total_bytes ? (work.done_bytes ?? 0) : work.done_files}
          max={work.total_bytes || work.total_files}
        />
      </div>
      {work.cancellable && <Button onPress={onCancel}>Cancel</Button>}
    </div>
  )
}
