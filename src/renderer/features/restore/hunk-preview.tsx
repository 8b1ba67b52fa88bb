import { diffLines } from 'diff'
import { useMemo, type ReactNode } from 'react'
import type { Hunk } from '../../../shared/restore.ts'
import { Muted } from '../../ui/text.tsx'
import { visible } from '../../ui/visible.ts'
import styles from './restore.module.css'

const MOST_LINES = 300

interface Row {
  readonly sign: ' ' | '+' | '-'
  readonly text: string
}

function rowsOf({ before, after }: Hunk): Row[] {
  const parts = diffLines(after.text, before.text, { maxEditLength: MOST_LINES }) ?? [
    { value: after.text, added: false, removed: true },
    { value: before.text, added: true, removed: false },
  ]
  return parts.flatMap(({ value, added, removed }) =>
    (value.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line): Row => ({
      sign: added ? '+' : removed ? '-' : ' ',
      text: visible(line.replace(/\r?\n$/, '').replaceAll('\t', '  ')),
    })),
  )
}

/** What reverting a hunk does to its lines: the hunk, the other way round. */
export function HunkPreview({ hunk }: { readonly hunk: Hunk }): ReactNode {
  const rows = useMemo(() => rowsOf(hunk), [hunk])
  return (
    <div className={styles.group}>
      <div className={styles.heading}>
        <strong>What the revert does</strong>
        <Muted>
          {rows.length > MOST_LINES ? `its first ${MOST_LINES} lines` : 'the rest of the file stays as it is'}
        </Muted>
      </div>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- it scrolls */}
      <div className={styles.hunk} tabIndex={0}>
        {rows.slice(0, MOST_LINES).map(({ sign, text }, index) => (
          <div key={index} data-sign={sign}>
            {sign} {text}
          </div>
        ))}
      </div>
    </div>
  )
}
