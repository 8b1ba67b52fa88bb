import { useId, type ReactNode } from 'react'
import styles from './page.module.css'

/** A scrolling column of sections. */
export function Page({ children }: { readonly children: ReactNode }): ReactNode {
  return (
    <div className={styles.page}>
      <div className={styles.column}>{children}</div>
    </div>
  )
}

interface SectionProps {
  readonly title: ReactNode
  readonly description?: ReactNode
  readonly children: ReactNode
}

export function Section({ title, description, children }: SectionProps): ReactNode {
  const id = useId()
  return (
    <section className={styles.section} aria-labelledby={id}>
      <h2 id={id}>{title}</h2>
      {description && <p className={styles.description}>{description}</p>}
      <div className={styles.card}>{children}</div>
    </section>
  )
}

interface RowProps {
  readonly title: ReactNode
  readonly description?: ReactNode
  readonly controls?: ReactNode
  /** Shown below, across the whole row. */
  readonly children?: ReactNode
}

export function Row({ title, description, controls, children }: RowProps): ReactNode {
  return (
    <div className={styles.row}>
      <div className={styles.line}>
        <div className={styles.words}>
          <div className={styles.title}>{title}</div>
          {description && <p className={styles.description}>{description}</p>}
        </div>
        {controls}
      </div>
      {children}
    </div>
  )
}
