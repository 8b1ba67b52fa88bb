import type { ReactNode } from 'react'
import type { Change } from '../../../shared/snapshots.ts'
import styles from './detail.module.css'

const MARKS = {
  added: { label: 'Added', tone: 'success' },
  modified: { label: 'Modified', tone: 'neutral' },
  deleted: { label: 'Deleted', tone: 'danger' },
} as const

export function ChangeMark({ status }: { readonly status: Change['status'] }): ReactNode {
  const { label, tone } = MARKS[status]
  return (
    <abbr className={styles.mark} data-tone={tone} title={label} aria-label={label}>
      {label[0]}
    </abbr>
  )
}
