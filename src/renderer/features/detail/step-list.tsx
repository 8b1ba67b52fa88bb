import { useMemo, type ReactNode } from 'react'
import { counted, oneLine } from '../../../shared/format.ts'
import type { Step, TurnDetail } from '../../../shared/turns.ts'
import { Pill } from '../../ui/pill.tsx'
import { LineCounts, Muted } from '../../ui/text.tsx'
import { VirtualList } from '../../ui/virtual-list.tsx'
import { visible } from '../../ui/visible.ts'
import detail from './detail.module.css'
import styles from './turn.module.css'

const ROW_HEIGHT = 28

/** A command as it was typed, or a tool with the files that it names. */
export function describeStep({ tool, command, is_shell }: Step): string {
  return is_shell && command !== null ? command : `${tool} ${command ?? ''}`.trim()
}

interface StepListProps {
  readonly turn: TurnDetail
  readonly selectedId: number | null
  readonly onSelect: (id: number) => void
}

export function StepList({ turn: { steps, state }, selectedId, onSelect }: StepListProps): ReactNode {
  const rows = useMemo(
    () =>
      steps.map((step) => ({
        id: String(step.id),
        text: visible(oneLine(describeStep(step), 200)),
        height: ROW_HEIGHT,
        step,
      })),
    [steps],
  )
  return (
    <VirtualList
      label="Steps"
      className={detail.fileList}
      rowClassName={detail.fileRow}
      rows={rows}
      selectedId={String(selectedId)}
      onReach={({ step }) => onSelect(step.id)}
    >
      {({ step, text }) => (
        <>
          <code className={styles.step} data-idle={step.changes.length === 0}>
            {text}
          </code>
          <StepOutcome step={step} isRunning={state === 'running'} />
        </>
      )}
    </VirtualList>
  )
}

function StepOutcome({ step, isRunning }: { readonly step: Step; readonly isRunning: boolean }): ReactNode {
  const { changes, failed, finished, files_from_git } = step
  const total = (count: 'added' | 'removed'): number => changes.reduce((sum, change) => sum + change[count], 0)
  const [added, removed] = [total('added'), total('removed')]
  const commit = step.commits.at(-1)
  return (
    <span className={styles.outcome}>
      <LineCounts added={added} removed={removed} />
      {changes.length > 0 && added + removed === 0 && <Muted>{counted(changes.length, 'file')}</Muted>}
      {files_from_git > 0 && <Muted>{counted(files_from_git, 'file')} by git</Muted>}
      {commit && <Pill tone="neutral">{commit.slice(0, 7)}</Pill>}
      {failed && <span className={styles.failed}>failed</span>}
      {!finished && <Muted>{isRunning ? 'running' : 'no result'}</Muted>}
    </span>
  )
}
