import { setImmediate as nextTurn } from 'node:timers/promises'
import { BelayError } from '../../shared/errors.ts'

const SLICE_MS = 20
/** For reading that may run beside a hook, which waits for one slice at each of its many steps. */
export const BRIEF_SLICE_MS = 2

/** Lets a long loop of synchronous file calls yield now and then, so that other requests are served. */
export class Pacer {
  readonly #signal: AbortSignal | undefined
  readonly #sliceMs: number
  #sliceStartedMs = performance.now()

  constructor(signal?: AbortSignal, sliceMs = SLICE_MS) {
    this.#sliceMs = sliceMs
    this.#signal = signal
  }

  get due(): boolean {
    return performance.now() - this.#sliceStartedMs > this.#sliceMs
  }

  /** Throws if the work has been cancelled. */
  async pause(): Promise<void> {
    await nextTurn()
    this.#sliceStartedMs = performance.now()
    if (this.#signal?.aborted) {
      throw new BelayError('cancelled', 'Cancelled. Nothing was changed.', 'Start it again when you are ready.')
    }
  }
}
