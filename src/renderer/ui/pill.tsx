import type { LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Tone } from './tone.ts'
import styles from './pill.module.css'

interface PillProps {
  readonly tone: Tone
  readonly icon?: LucideIcon
  readonly children: ReactNode
}

export function Pill({ tone, icon: Icon, children }: PillProps): ReactNode {
  return (
    <span className={styles.pill} data-tone={tone}>
      {Icon && <Icon />}
      {children}
    </span>
  )
}
