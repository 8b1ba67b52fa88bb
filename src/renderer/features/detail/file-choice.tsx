import { SearchX } from 'lucide-react'
import { useMemo, useState, type ReactNode } from 'react'
import type { Change } from '../../../shared/snapshots.ts'
import { SearchField } from '../../ui/fields.tsx'
import { EmptyState } from '../../ui/states.tsx'
import { useDetail } from './detail-store.ts'
import styles from './detail.module.css'

const FILTER_FROM_FILES = 12

interface FileChoice<Listed extends Change> {
  /** Those that pass the filter. */
  readonly changes: readonly Listed[]
  readonly change: Listed | undefined
  /** Null for a list too short to need one. */
  readonly filter: string | null
  readonly setFilter: (filter: string) => void
  /** What to show if the filter hides every file. */
  readonly noMatch: ReactNode
}

/** Filters a list of changes, and picks the selected file from it, or else the first. */
export function useFileChoice<Listed extends Change>(all: readonly Listed[]): FileChoice<Listed> {
  const chosenPath = useDetail((state) => state.path)
  const [typed, setFilter] = useState('')
  const filter = all.length >= FILTER_FROM_FILES ? typed : null
  const wanted = filter?.trim().toLowerCase() ?? ''
  const changes = useMemo(() => all.filter(({ path }) => path.toLowerCase().includes(wanted)), [all, wanted])
  const change = changes.find(({ path }) => path === chosenPath) ?? changes[0]
  const noMatch = !change && wanted !== '' ? <EmptyState icon={SearchX} title="No changed file matches" /> : null
  return { changes, change, filter, setFilter, noMatch }
}

export function FileFilter({ choice: { filter, setFilter } }: { readonly choice: FileChoice<Change> }): ReactNode {
  if (filter === null) return null
  return (
    <div className={styles.filter}>
      <SearchField label="Filter files" value={filter} onChange={setFilter} />
    </div>
  )
}
