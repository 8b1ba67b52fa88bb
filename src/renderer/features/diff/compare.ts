import type { FileDiffMetadata } from '@pierre/diffs'
import { BelayError } from '../../../shared/errors.ts'

export interface CompareRequest {
  readonly name: string
  readonly before: string | null
  readonly after: string | null
}

let idleWorker: Worker | undefined

/** Compares two texts off the window's thread, since a large file can take seconds. Aborting ends the worker. */
export function compare(request: CompareRequest, signal: AbortSignal): Promise<FileDiffMetadata> {
  const worker = idleWorker ?? new Worker(new URL('./compare-worker.ts', import.meta.url), { type: 'module' })
  idleWorker = undefined
  return new Promise((resolve, reject) => {
    const settled = new AbortController()
    const untilSettled = { signal: settled.signal }
    const fail = (): void => {
      settled.abort()
      worker.terminate()
      reject(new BelayError('internal', 'This file could not be compared.', 'It is still saved, and can be restored.'))
    }
    const succeed = ({ data }: MessageEvent<FileDiffMetadata>): void => {
      settled.abort()
      idleWorker?.terminate()
      idleWorker = worker
      resolve(data)
    }
    signal.addEventListener('abort', fail, untilSettled)
    worker.addEventListener('error', fail, untilSettled)
    worker.addEventListener('message', succeed, untilSettled)
    worker.postMessage(request, [])
  })
}
