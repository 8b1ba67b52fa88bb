import { counted } from '../../shared/format.ts'
import type { Work } from '../../shared/projects.ts'
import { plain, shortened } from './text.ts'

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏'
const FRAME_MS = 100
/** Quick work shows nothing at all. */
const QUIET_FRAMES = 4

function describe({ label, done_files, total_files }: Work): string {
  const total = total_files === null ? null : counted(total_files, 'file')
  const count = total ? `${done_files.toLocaleString('en-US')} of ${total}` : counted(done_files, 'file')
  return `${plain(label)}: ${count}`
}

/**
 * Shows a line on the terminal while slow work runs. Not clack's spinner: that one takes over the keyboard
 * and exits with 0 on Ctrl-C, which would tell a script that an interrupted restore was done.
 */
export async function withProgress<Result>(
  label: string,
  work: Promise<Result>,
  look?: () => Promise<Work | null>,
): Promise<Result> {
  const { stderr } = process
  if (!stderr.isTTY || process.env['TERM'] === 'dumb') return work
  let frame = 0
  let text = label
  let looking = false
  const refresh = async (): Promise<void> => {
    looking = true
    const seen = await look?.().catch(() => null)
    text = seen ? describe(seen) : label
    looking = false
  }
  const timer = setInterval(() => {
    if (++frame < QUIET_FRAMES) return
    if (!looking && frame % QUIET_FRAMES === 0) void refresh()
    stderr.write(`\r${shortened(`${FRAMES[frame % FRAMES.length]} ${text}`, (stderr.columns || 80) - 1)}`)
    stderr.clearLine(1)
  }, FRAME_MS)
  try {
    return await work
  } finally {
    clearInterval(timer)
    if (frame >= QUIET_FRAMES) {
      stderr.cursorTo(0)
      stderr.clearLine(0)
    }
  }
}
