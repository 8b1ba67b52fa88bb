import { setImmediate as nextTurn } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { freeDeadBuffers } from './memory.ts'

test.each([
  { grownMb: 4, outlives: true },
  { grownMb: 32, outlives: false },
])('with $grownMb MB of new buffers, a dead one outlives the call: $outlives', async ({ grownMb, outlives }) => {
  freeDeadBuffers()
  const buffers = Array.from({ length: grownMb }, () => Buffer.alloc(1024 * 1024))
  const watched = buffers.map((buffer) => new WeakRef(buffer))
  // A WeakRef keeps its target until the turn in which it was made has ended.
  await nextTurn()

  buffers.length = 0
  freeDeadBuffers()

  expect(watched.some((ref) => ref.deref())).toBe(outlives)
})
