import { ChevronDown, ChevronRight } from 'lucide-react'
import { useMemo, type ReactElement, type ReactNode } from 'react'
import {
  Collection,
  Header,
  ListBox,
  ListBoxItem,
  ListBoxSection,
  ListLayout,
  Virtualizer,
} from 'react-aria-components'
import { counted } from '../../../shared/format.ts'
import type { Metadata } from '../../../shared/snapshots.ts'
import { startOfDayMs } from '../../ui/time-format.ts'
import { Day, useClock } from '../../ui/time.tsx'
import { NowRow, SnapshotRow } from './snapshot-row.tsx'
import { buildTimeline, type TimelineRow } from './timeline-rows.ts'
import { selectSnapshot, setFold, useTimeline } from './timeline-store.ts'
import styles from './timeline.module.css'

const LAYOUT = { estimatedRowSize: 56, headingSize: 28 }

interface TimelineListProps {
  readonly snapshots: readonly Metadata[]
  readonly selectedId: string
  readonly filtered: boolean
}

export function TimelineList({ snapshots, selectedId, filtered }: TimelineListProps): ReactNode {
  const folds = useTimeline((state) => state.folds)
  const reveals = useTimeline((state) => state.reveals)
  const todayMs = useClock(startOfDayMs)
  // Only a selected autosave affects the rows, so moving between checkpoints rebuilds nothing.
  const autosaveId = snapshots.find(({ id, kind }) => id === selectedId && kind === 'autosave')?.id ?? ''
  const days = useMemo(
    () => buildTimeline(snapshots, { todayMs, filtered, folds, selectedId: autosaveId }),
    [snapshots, todayMs, filtered, folds, autosaveId],
  )
  return (
    // Mounting afresh with `autoFocus` is how a virtual list is made to scroll to its selection.
    <Virtualizer key={reveals} layout={ListLayout} layoutOptions={LAYOUT} shouldObserveItemSize>
      <ListBox
        className={styles.list}
        aria-label="Timeline"
        items={days}
        // oxlint-disable-next-line jsx-a11y/no-autofocus -- only after the user asked for a snapshot
        autoFocus={reveals > 0 && document.activeElement?.matches('input, [role=tab]') !== true}
        selectionMode="single"
        selectionBehavior="replace"
        disallowEmptySelection
        selectedKeys={[selectedId]}
        onSelectionChange={([key]) => {
          const row = days.flatMap(({ rows }) => rows).find(({ id }) => id === key)
          if (row && row.kind !== 'fold') selectSnapshot(row.id)
        }}
      >
        {(day) => (
          <ListBoxSection>
            <Header className={styles.day}>
              <Day startMs={day.id} />
            </Header>
            <Collection items={day.rows}>{renderRow}</Collection>
          </ListBoxSection>
        )}
      </ListBox>
    </Virtualizer>
  )
}

function renderRow(row: TimelineRow): ReactElement {
  if (row.kind === 'fold') {
    const label = counted(row.count, 'autosave')
    return (
      <ListBoxItem
        className={styles.row}
        textValue={label}
        aria-label={`${row.open ? 'Hide' : 'Show'} ${label}`}
        onPress={() => setFold(row.id, !row.open)}
      >
        <span className={styles.fold}>
          {row.open ? <ChevronDown /> : <ChevronRight />}
          {label}
        </span>
      </ListBoxItem>
    )
  }
  return (
    <ListBoxItem className={styles.row} textValue={row.kind === 'now' ? 'Now' : row.snapshot.reason}>
      {row.kind === 'now' ? <NowRow /> : <SnapshotRow snapshot={row.snapshot} />}
    </ListBoxItem>
  )
}
