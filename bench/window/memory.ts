import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { memoryMb } from '../support/measure.ts'
import type { WatchedApp } from './watched-app.ts'

const SETTLE_MS = 2000

export const MEMORY_HEAD = [
  'Resident memory, MB',
  'Window open',
  'Of that, the page',
  'Window closed',
  "The page's process",
]

/** A process that has ended stays listed, with no memory, until Chromium's zygote reaps it. */
const holdsMemory = (pid: number): boolean => existsSync(`/proc/${pid}/exe`)

/** Closes the window, and returns the cells for `MEMORY_HEAD`. */
export async function closeAndWeigh({ electron }: WatchedApp): Promise<string[]> {
  const processes = (): Promise<{ pid: number; type: string }[]> => electron.evaluate(({ app }) => app.getAppMetrics())
  const totalMb = (listed: readonly { pid: number }[]): string =>
    listed.reduce((sum, { pid }) => sum + memoryMb(pid, 'VmRSS'), 0).toFixed(0)

  const open = await processes()
  const pages = open.filter(({ type }) => type === 'Tab')
  const before = [totalMb(open), totalMb(pages)]
  await electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]?.close())
  await sleep(SETTLE_MS)
  const closed = await processes()
  const isLeft = closed.some(({ type }) => type === 'Tab') || pages.some(({ pid }) => holdsMemory(pid))
  return [...before, totalMb(closed), isLeft ? 'Still running' : 'Gone']
}
