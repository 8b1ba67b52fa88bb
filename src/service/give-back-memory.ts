import { getHeapStatistics, setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

const WORTH_BYTES = 16 * 1024 * 1024

type Collect = (options: { type: 'major'; execution: 'sync'; flavor: 'last-resort' }) => void

let keptBytes = 0

function heldBytes(): number {
  const { total_physical_size, external_memory } = getHeapStatistics()
  return total_physical_size + external_memory
}

/** V8 keeps what a large scan made it take until the next burst of work. This has it shrink this thread's heap now. */
export function giveBackMemory(): void {
  if (heldBytes() - keptBytes < WORTH_BYTES) return
  setFlagsFromString('--expose-gc')
  const collect = runInNewContext('globalThis.gc') as Collect | undefined
  collect?.({ type: 'major', execution: 'sync', flavor: 'last-resort' })
  keptBytes = heldBytes()
}
