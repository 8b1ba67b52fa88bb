import { spawn } from 'node:child_process'
import { mkdirSync, mkdtempSync, readdirSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { programOf } from '../../base/files/open-files.ts'
import { workerUrl } from '../../base/thread.ts'
import { roomForLargeData } from '../store/room.ts'

const WORKER_FILE = fileURLToPath(workerUrl('database-copy-worker', import.meta))
const FOLDER_NAME = /^database-copy-(\d+)-/
const PAUSE_EVERY_MS = 20
/** Ends a copy that hangs, as on a dead disk. */
const LONGEST_COPY_MS = 5 * 60_000

interface CopyJob {
  readonly path: string
  /** Of the database and its log together. */
  readonly sizeBytes: number
  readonly scratchFolder: string
  /** Awaited now and then. It may throw to stop the copy. */
  readonly pause: (() => unknown) | undefined
}

const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 })

/** Lends `use` a temporary file that holds a committed state of a busy database. Null if none could be had. */
export async function withCommittedCopy<T>(job: CopyJob, use: (copy: string) => Promise<T>): Promise<T | null> {
  const { scratchFolder } = job
  mkdirSync(scratchFolder, { recursive: true })
  await removeAbandonedCopies(scratchFolder)
  // The copy is soon gone, so it may use the reserve.
  if (roomForLargeData({ folder: scratchFolder }, { isForRestore: true }) < job.sizeBytes) return null
  const folder = mkdtempSync(join(scratchFolder, `database-copy-${process.pid}-`))
  try {
    const copy = join(folder, 'copy')
    return (await runWorker(job, copy)) ? await use(copy) : null
  } finally {
    await remove(folder)
  }
}

/** Removes the copies of processes that were killed. */
export async function removeAbandonedCopies(scratchFolder: string): Promise<void> {
  for (const name of readdirSync(scratchFolder)) {
    const pid = FOLDER_NAME.exec(name)?.[1]
    if (pid !== undefined && programOf(Number(pid), process.platform) === null) await remove(join(scratchFolder, name))
  }
}

async function runWorker({ path, pause }: CopyJob, copy: string): Promise<boolean> {
  const child = spawn(process.execPath, [WORKER_FILE, JSON.stringify([path, copy])], {
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    stdio: 'ignore',
    windowsHide: true,
    timeout: LONGEST_COPY_MS,
  })
  const ended = new Promise<boolean>((resolve) => {
    child.on('error', () => resolve(false)).on('exit', (code) => resolve(code === 0))
  })
  try {
    for (;;) {
      const isCopied = await Promise.race([ended, sleep(PAUSE_EVERY_MS)])
      if (isCopied !== undefined) return isCopied
      await pause?.()
    }
  } finally {
    child.kill('SIGKILL')
    await ended
  }
}
