import type { ReactNode } from 'react'
import { useQuery } from '../../service/use-query.ts'
import { useDir } from '../../stores/project-scope.tsx'
import { Pending } from '../../ui/states.tsx'
import { TurnChanges } from './turn-changes.tsx'
import { TurnHeader } from './turn-header.tsx'
import styles from './detail.module.css'

/** One prompt: what was asked, what the agent answered, and what it changed. */
export function TurnPane({ id }: { readonly id: string }): ReactNode {
  const query = useQuery('turns.show', { dir: useDir(), id })
  const turn = query.error?.kind === 'not_found' ? undefined : query.value
  return (
    <section className={styles.pane} aria-label="Details">
      {turn ? (
        <>
          <TurnHeader turn={turn} />
          <TurnChanges turn={turn} />
        </>
      ) : (
        <Pending query={query} label="Loading the prompt…" />
      )}
    </section>
  )
}
