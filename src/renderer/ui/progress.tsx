import type { ReactNode } from 'react'
import { ProgressBar } from 'react-aria-components'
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
