import type { ReactNode } from 'react'
import { ListBoxItem } from 'react-aria-components'
import type { Change } from '../../../shared/snapshots.ts'
import { FilePath, LineCounts, Muted } from '../../ui/text.tsx'
import { VirtualList } from '../../ui/virtual-list.tsx'
import { ChangeMark } from './change-mark.tsx'
import styles from './detail.module.css'

interface FileListProps {
  readonly changes: readonly Change[]
  readonly path: string
  readonly onSelect: (path: string) => void
}

export function FileList({ changes, path, onSelect }: FileListProps): ReactNode {
  return (
    <VirtualList
      className={styles.fileList}
      aria-label="Changed files"
      items={changes}
      rowHeight={28}
      selectionMode="single"
      selectionBehavior="replace"
      disallowEmptySelection
      selectedKeys={[path]}
      onSelectionChange={([key]) => {
        if (typeof key === 'string') onSelect(key)
      }}
    >
      {(change) => (
        <ListBoxItem id={change.path} textValue={change.path} className={styles.fileRow}>
          <ChangeMark status={change.status} />
          <FilePath path={change.path} />
          <span className={styles.fileSize}>
            {change.binary ? <Muted>binary</Muted> : <LineCounts added={change.added} removed={change.removed} />}
          </span>
        </ListBoxItem>
      )}
    </VirtualList>
  )
}
