import { getHeapStatistics, setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

const WORTH_BYTES = 16 * 1024 * 1024
const SHORT_LIVED_BYTES = 4 * 1024 * 1024

type Flavor = 'regular' | 'last-resort'
type Collect = (options: { type: 'major' | 'minor'; execution: 'sync'; flavor: Flavor }) => void

let shortLivedBytes = 0
let keptBytes = 0
let fewestBufferBytes = Infinity

function heldBytes(): number {
  const { total_physical_size, external_memory } = getHeapStatistics()
  return total_physical_size + external_memory
}

let gc: Collect | undefined

function collect(flavor: Flavor, type: 'major' | 'minor' = 'major'): void {
  if (!gc) {
    setFlagsFromString('--expose-gc')
    gc = runInNewContext('globalThis.gc') as Collect | undefined
  }
  gc?.({ type, execution: 'sync', flavor })
}

/** By default V8 lets a heap grow to four times what is live in it, and a dataset's scan keeps much alive. */
export function keepHeapsTight(): void {
  setFlagsFromString('--heap-growing-percent=20')
}

/** Call it with the size of each short-lived buffer. Buffers alone do not start the quick collection that frees them. */
export function noteShortLived(bytes: number): void {
  shortLivedBytes += bytes
  if (shortLivedBytes < SHORT_LIVED_BYTES) return
  shortLivedBytes = 0
  collect('regular', 'minor')
}

/** Shrinks this thread's heap now. V8 would keep the memory of a large scan until the next burst of work. */
export function giveBackMemory(): void {
  if (heldBytes() - keptBytes < WORTH_BYTES) return
  collect('last-resort')
  keptBytes = heldBytes()
}

/** V8 lets 64 MB of dead buffers pile up, and glibc keeps the room that they took. This frees them sooner. */
export function freeDeadBuffers(): void {
  const bufferBytes = getHeapStatistics().external_memory
  fewestBufferBytes = Math.min(fewestBufferBytes, bufferBytes)
  if (bufferBytes - fewestBufferBytes < WORTH_BYTES) return
  collect('regular')
  fewestBufferBytes = Infinity
}
