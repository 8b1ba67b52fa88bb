import { useState, type ReactNode } from 'react'
import { counted } from '../../../shared/format.ts'
import type { Change } from '../../../shared/snapshots.ts'
import { LineCounts, Muted } from '../../ui/text.tsx'
import { FileChange } from './file-change.tsx'
import { FileList } from './file-list.tsx'
import type { Range } from './versions.ts'
import styles from './detail.module.css'

interface RangeChangesProps {
  readonly dir: string
  readonly range: Range
  readonly changes: readonly Change[]
}

/** The files that differ between two given snapshots, and the chosen one's diff. */
export function RangeChanges({ dir, range, changes }: RangeChangesProps): ReactNode {
  const [chosenPath, setChosenPath] = useState<string | null>(null)
  const change = changes.find(({ path }) => path === chosenPath) ?? changes[0]
  if (!change) return null
  const total = (count: 'added' | 'removed'): number => changes.reduce((sum, each) => sum + each[count], 0)
  return (
    <div className={styles.pane}>
      <div className={styles.changes}>
        <div className={styles.files}>
          <div className={styles.filesBar} data-plain>
            <Muted>{counted(changes.length, 'file')}</Muted>
            <LineCounts added={total('added')} removed={total('removed')} />
          </div>
          <FileList changes={changes} path={change.path} onSelect={setChosenPath} />
        </div>
        <div className={styles.file}>
          <FileChange dir={dir} range={range} change={change} />
        </div>
      </div>
    </div>
  )
}
