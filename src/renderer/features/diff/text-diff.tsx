import type { FileDiffMetadata } from '@pierre/diffs'
import { CodeView, WorkerPoolContext, type CodeViewReactOptions } from '@pierre/diffs/react'
import { getOrCreateWorkerPoolSingleton } from '@pierre/diffs/worker'
import { Eraser } from 'lucide-react'
import { useEffect, useMemo, useState, type ReactNode } from 'react'
import type { Preferences } from '../../../shared/desktop.ts'
import { toOutcome, unwrap, type Outcome } from '../../../shared/errors.ts'
import type { Hunk } from '../../../shared/restore.ts'
import { Button } from '../../ui/button.tsx'
import { LoadingState } from '../../ui/states.tsx'
import { visible } from '../../ui/visible.ts'
import { compare } from './compare.ts'
import { describeLines, hunkAnnotations, type ShownHunk } from './hunks.ts'
import styles from './diff.module.css'

const THEME = { light: 'github-light-high-contrast', dark: 'github-dark-default' }

const highlighters = getOrCreateWorkerPoolSingleton({
  poolOptions: {
    workerFactory: () => new Worker(new URL('./highlight-worker.ts', import.meta.url), { type: 'module' }),
    poolSize: 2,
  },
  highlighterOptions: { theme: THEME },
})

const OPTIONS: CodeViewReactOptions<ShownHunk, undefined> = {
  theme: THEME,
  disableFileHeader: true,
  diffIndicators: 'classic',
  hunkSeparators: 'line-info-basic',
  overflow: 'wrap',
  layout: { paddingTop: 0, paddingBottom: 8, gap: 0 },
  // Longer files are shown plain: colouring one would keep a worker from the next file for many seconds.
  tokenizeMaxLength: 5000,
  unsafeCSS: `
    :host { --diffs-bg: var(--surface); background: var(--surface); }
    [data-code] { overflow: clip; scrollbar-gutter: auto; }
    [data-expand-button]:focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
    [data-line-annotation], [data-gutter-buffer='annotation'] { --diffs-annotation-bg: var(--surface); }
    /* The themes' grey for comments is too faint on a changed line. */
    [style*='#66707B'] { color: light-dark(#515a66, #b1bac4) !important; }`,
  onPostRender: makeExpandersAccessible,
}

interface TextDiffProps {
  readonly path: string
  /** Null where the file does not exist. */
  readonly before: string | null
  readonly after: string | null
  readonly diffStyle: Preferences['diff_style']
  readonly onRevertHunk?: ((hunk: Hunk) => void) | undefined
}

/** The library's buttons for unchanged lines have no name, and answer only to the pointer. */
function makeExpandersAccessible(host: HTMLElement): void {
  for (const button of host.shadowRoot?.querySelectorAll<HTMLElement>('[data-expand-button]') ?? []) {
    button.tabIndex = 0
    if (button.textContent === '') button.ariaLabel = 'Show unchanged lines'
    button.onkeydown = (event) => {
      if (event.key !== 'Enter' && event.key !== ' ') return
      event.preventDefault()
      host.closest<HTMLElement>('[tabindex]')?.focus()
      button.click()
    }
  }
}

function makeScrollableByKeyboard(element: HTMLDivElement | null): void {
  element?.setAttribute('tabindex', '0')
  element?.setAttribute('role', 'group')
  element?.setAttribute('aria-label', 'Diff')
}

/** The one place that draws with @pierre/diffs. Workers compare and colour, and only the lines in view are drawn. */
export function TextDiff({ path, before, after, diffStyle, onRevertHunk }: TextDiffProps): ReactNode {
  const [result, setResult] = useState<{ readonly outcome: Outcome<FileDiffMetadata>; readonly version: number }>()
  useEffect(() => {
    const abandon = new AbortController()
    async function run(): Promise<void> {
      const outcome = await toOutcome(() => compare({ name: visible(path), before, after }, abandon.signal))
      if (!abandon.signal.aborted) setResult((last) => ({ outcome, version: (last?.version ?? 0) + 1 }))
    }
    void run()
    return () => abandon.abort()
  }, [path, before, after])

  const options = useMemo(() => ({ ...OPTIONS, diffStyle }), [diffStyle])
  const canRevert = onRevertHunk !== undefined
  const items = useMemo(() => {
    if (!result) return undefined
    const fileDiff = unwrap(result.outcome)
    const annotations = canRevert ? hunkAnnotations(fileDiff) : []
    return [{ id: 'file', type: 'diff' as const, fileDiff, annotations, version: result.version }]
  }, [result, canRevert])
  if (!items) return <LoadingState label="Comparing…" />
  return (
    <WorkerPoolContext value={highlighters}>
      <CodeView
        className={styles.code}
        containerRef={makeScrollableByKeyboard}
        items={items}
        options={options}
        renderAnnotation={(...[{ metadata: hunk }]) => (
          <div className={styles.hunkBar}>
            <Button
              size="small"
              variant="quiet"
              icon={Eraser}
              aria-label={`Revert hunk at ${describeLines(hunk)}`}
              onPress={() => onRevertHunk?.({ path, before: hunk.before, after: hunk.after })}
            >
              Revert hunk
            </Button>
          </div>
        )}
      />
    </WorkerPoolContext>
  )
}
