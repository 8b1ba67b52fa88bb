import type { ReactNode } from 'react'
import type { Change } from '../../../shared/snapshots.ts'
import { useQuery } from '../../service/use-query.ts'
import { ErrorBoundary } from '../../ui/error-boundary.tsx'
import { Pending } from '../../ui/states.tsx'
import { FilePath } from '../../ui/text.tsx'
import { Segmented } from '../../ui/toggles.tsx'
import { FileDiffView } from '../diff/file-diff-view.tsx'
import { usePreferences } from '../preferences/use-preferences.ts'
import { NOW } from '../timeline/timeline-store.ts'
import type { Range } from './versions.ts'
import styles from './detail.module.css'

const DIFF_STYLES = [
  { value: 'unified', label: 'Unified' },
  { value: 'split', label: 'Split' },
] as const

interface FileChangeProps {
  readonly dir: string
  readonly range: Range
  readonly change: Change
  /** More controls for the bar. */
  readonly children?: ReactNode
}

/** One file's diff, under a bar with its path. */
export function FileChange({ dir, range, change: { path, binary }, children }: FileChangeProps): ReactNode {
  const diff = useQuery('changes.file', { dir, ...range, path }, { fixed: range.to !== NOW })
  const preferences = usePreferences()
  const diffStyle = preferences.value?.diff_style ?? 'unified'
  return (
    <>
      <div className={styles.fileBar}>
        <code>
          <FilePath path={path} />
        </code>
        {!binary && (
          <Segmented
            label="Diff layout"
            options={DIFF_STYLES}
            value={diffStyle}
            onChange={(diff_style) => preferences.change({ diff_style })}
          />
        )}
        {children}
      </div>
      <ErrorBoundary key={`${range.from} ${range.to} ${path}`}>
        {diff.value ? (
          <FileDiffView diff={diff.value} diffStyle={diffStyle} />
        ) : (
          <Pending query={diff} label="Reading the file…" />
        )}
      </ErrorBoundary>
    </>
  )
}
