import { Clock, SearchX } from 'lucide-react'
import type { ReactNode } from 'react'
import { NOW, revealSnapshot, selectionOf } from '../../stores/timeline-store.ts'
import { Button } from '../../ui/button.tsx'
import { EmptyState } from '../../ui/states.tsx'
import { RecoveryTabs } from '../recovery/record-view.tsx'
import type { SelectionProps } from '../timeline/timeline-page.tsx'
import { ChangesView } from './changes-view.tsx'
import { CommandTabs } from './command-tabs.tsx'
import { NowHeader, SnapshotHeader } from './detail-header.tsx'
import { OutsidePane } from './outside-pane.tsx'
import { TurnPane } from './turn-pane.tsx'
import styles from './detail.module.css'

export function DetailPane(props: SelectionProps): ReactNode {
  const selection = selectionOf(props.selectedId)
  if (selection.kind === 'turn') return <TurnPane key={selection.id} id={selection.id} />
  if (selection.kind === 'outside') return <OutsidePane key={selection.first} {...selection} />
  return <SnapshotPane {...props} />
}

function SnapshotPane({ snapshots, selectedId }: SelectionProps): ReactNode {
  const snapshot = snapshots.find(({ id }) => id === selectedId)
  const [newest] = snapshots
  if (!newest) {
    return (
      <EmptyState icon={Clock} title="No checkpoints yet">
        They appear here as the project changes. Checkpoint now saves one at once.
      </EmptyState>
    )
  }
  if (!snapshot && selectedId !== NOW) {
    return (
      <EmptyState
        icon={SearchX}
        title="That snapshot is no longer listed"
        action={<Button onPress={() => revealSnapshot(newest.id)}>Show the newest</Button>}
      >
        It was deleted, or it expired.
      </EmptyState>
    )
  }
  const changes = <ChangesView snapshots={snapshots} selectedId={selectedId} />
  return (
    <section className={styles.pane} aria-label="Details">
      {snapshot ? <SnapshotHeader key={snapshot.id} snapshot={snapshot} /> : <NowHeader />}
      {snapshot?.trigger === 'chunk_approved' ? (
        <RecoveryTabs id={snapshot.id} changes={changes} />
      ) : snapshot?.agent && snapshot.command ? (
        <CommandTabs key={`tabs ${snapshot.id}`} id={snapshot.id} changes={changes} />
      ) : (
        changes
      )}
    </section>
  )
}
