import { formatDuration } from '../../shared/format.ts'
import { describeProgress, type Work } from '../../shared/projects.ts'
import { terminalColumns } from './layout.ts'
import { tell } from './streams.ts'
import { plain, shortened, type Lines } from './text.ts'

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const FRAME_MS = 100
/** Frames to skip at the start, so that quick work shows no spinner. */
const QUIET_FRAMES = 4
const SHOW_TIME_AFTER_MS = 2000

let isShowing = false

function describe(work: Work): string {
  return [plain(work.label), describeProgress(work)].filter(Boolean).join(': ')
}

function wipeLine(): void {
  process.stderr.write('\r\u001b[K')
}

/** Leaves lines on the terminal while the progress line carries on below them. */
export function tellAboveProgress(lines: Lines): void {
  if (lines.length === 0) return
  wipeLine()
  tell(lines)
}

/**
 * Shows a spinner while slow work runs; nested work shares it. Clack's spinner is not used: it takes over the keyboard
 * and exits with 0 on Ctrl-C, which would tell a script that an interrupted restore had succeeded.
 */
export async function withProgress<Result>(
  label: string,
  work: () => Promise<Result>,
  pollWork?: () => Promise<Work | null>,
): Promise<Result> {
  const { stderr } = process
  if (isShowing || !stderr.isTTY || process.env['TERM'] === 'dumb') return work()
  isShowing = true
  const startedMs = performance.now()
  let frame = 0
  let text = label
  let isPolling = false
  const refresh = async (): Promise<void> => {
    isPolling = true
    const seen = await pollWork?.().catch(() => null)
    text = seen ? describe(seen) : label
    isPolling = false
  }
  const timer = setInterval(() => {
    if (++frame < QUIET_FRAMES) return
    if (!isPolling && frame % QUIET_FRAMES === 0) void refresh()
    const elapsedMs = performance.now() - startedMs
    const time = elapsedMs < SHOW_TIME_AFTER_MS ? '' : ` (${formatDuration(elapsedMs)})`
    const line = shortened(`${FRAMES[frame % FRAMES.length]} ${text}${time}`, terminalColumns(stderr) - 1)
    stderr.write(`\r${line}\u001b[K`)
  }, FRAME_MS)
  try {
    return await work()
  } finally {
    isShowing = false
    clearInterval(timer)
    if (frame >= QUIET_FRAMES) wipeLine()
  }
}
