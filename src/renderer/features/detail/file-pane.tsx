import type { ReactNode } from 'react'
import type { Change } from '../../../shared/snapshots.ts'
import { useQuery } from '../../service/use-query.ts'
import { openRestore } from '../../stores/open-restore.ts'
import { useDir } from '../../stores/project-scope.tsx'
import { NOW } from '../../stores/timeline-store.ts'
import { Button } from '../../ui/button.tsx'
import { Muted } from '../../ui/text.tsx'
import type { SelectionProps } from '../timeline/timeline-page.tsx'
import { FileChange } from './file-change.tsx'
import { FileLinks } from './file-links.tsx'
import { lastSnapshotWithFile, type Range } from './versions.ts'

interface FilePaneProps extends SelectionProps {
  readonly range: Range
  readonly change: Change
}

export function FilePane(props: FilePaneProps): ReactNode {
  const { snapshots, range, change } = props
  const isBaseline = snapshots.some(({ id, trigger }) => id === range.to && trigger === 'baseline')
  return (
    <FileChange dir={useDir()} range={range} change={change} canRevert={!isBaseline}>
      <FileLinks path={change.path} hasLines={change.status !== 'deleted' && !change.binary} />
      <RestoreFile {...props} />
    </FileChange>
  )
}

function RestoreFile(props: FilePaneProps): ReactNode {
  const {
    snapshots,
    selectedId,
    range,
    change: { path, status },
  } = props
  if (range.to === selectedId && status === 'deleted') return <RestoreDeletedFile {...props} />
  // Restore from the selected snapshot. When Now is selected, restore from the older side of the diff.
  const previousId = snapshots.find(({ kind }) => kind === 'checkpoint')?.id
  const olderId = range.from === 'previous' ? previousId : range.from
  const sourceId = selectedId === NOW ? olderId : selectedId
  if (sourceId === undefined || (sourceId !== range.to && status === 'added')) return null
  return <RestoreFileButton id={sourceId} path={path} label="Restore this file" />
}

function RestoreDeletedFile({ selectedId, change: { path } }: FilePaneProps): ReactNode {
  const dir = useDir()
  const history = useQuery('files.history', { dir, path }).value
  const versionIds = history?.flatMap(({ snapshot, previous_id }) => [snapshot.id, previous_id ?? snapshot.id]) ?? []
  const listed = useQuery('timeline.snapshots', { dir, ids: [selectedId, ...versionIds] }).value
  const id = history && listed ? lastSnapshotWithFile(listed.snapshots, history, selectedId) : null
  if (history && listed && id === null) return <Muted>No earlier version is kept</Muted>
  return <RestoreFileButton id={id} path={path} label="Bring this file back" />
}

function RestoreFileButton({
  id,
  path,
  label,
}: {
  readonly id: string | null
  readonly path: string
  readonly label: string
}): ReactNode {
  const dir = useDir()
  return (
    <Button
      size="small"
      isDisabled={id === null}
      onPress={() => {
        if (id !== null) openRestore({ dir, request: { action: 'restore', id, paths: [path] } })
      }}
    >
      {label}
    </Button>
  )
}
