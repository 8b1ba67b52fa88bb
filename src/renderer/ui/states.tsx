import { CircleAlert, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ErrorReport } from '../../shared/errors.ts'
import { Button, Spinner } from './button.tsx'
import { Sentence } from './text.tsx'
import type { Tone } from './tone.ts'
import styles from './states.module.css'

interface EmptyStateProps {
  readonly icon: LucideIcon
  readonly tone?: Tone
  readonly title: ReactNode
  readonly children?: ReactNode
  readonly action?: ReactNode
}

export function EmptyState({ icon: Icon, tone = 'neutral', title, children, action }: EmptyStateProps): ReactNode {
  return (
    <div className={styles.state} data-tone={tone} role={tone === 'danger' ? 'alert' : undefined}>
      <span className={styles.badge}>
        <Icon />
      </span>
      <p className={styles.title}>{title}</p>
      {children && <p>{children}</p>}
      {action && <div className={styles.action}>{action}</div>}
    </div>
  )
}

/** It fades in late, so that a quick answer shows no flash. */
export function LoadingState({ label }: { readonly label: string }): ReactNode {
  return (
    <output className={styles.loading}>
      <Spinner />
      {label}
    </output>
  )
}

export function ErrorState({ error, retry }: { readonly error: ErrorReport; readonly retry: () => void }): ReactNode {
  return (
    <EmptyState
      icon={CircleAlert}
      tone="danger"
      title={<Sentence text={error.message} />}
      action={<Button onPress={retry}>Try again</Button>}
    >
      <Sentence text={error.hint} />
    </EmptyState>
  )
}

interface PendingProps {
  readonly query: { readonly error: ErrorReport | null; readonly retry: () => void }
  readonly label: string
}

/** Stands in for a query that has no value yet. */
export function Pending({ query, label }: PendingProps): ReactNode {
  return query.error ? <ErrorState error={query.error} retry={query.retry} /> : <LoadingState label={label} />
}
