import type { ReactNode } from 'react'
import { ProgressBar } from 'react-aria-components'
import styles from './progress.module.css'

interface ProgressProps {
  readonly label: string
  readonly value: number
  /** Null while the total is unknown. */
  readonly max: number | null
}

export function Progress({ label, value, max }: ProgressProps): ReactNode {
  return (
    <ProgressBar
      className={styles.track}
      aria-label={label}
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
