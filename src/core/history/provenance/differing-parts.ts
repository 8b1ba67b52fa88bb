/** Whole lines of two texts, as byte offsets. */
export type Part = readonly [aStart: number, aEnd: number, bStart: number, bEnd: number]

const NEWLINE = 0x0a
/** A stretch this long that both texts have, once and in about the same place, is taken to be unchanged. */
const ANCHOR_BYTES = 512

/** The longest length up to `most` for which `isSame`, which is asked only about the bytes that are still in doubt. */
function longest(most: number, isSame: (from: number, to: number) => boolean): number {
  let [low, high] = [0, most]
  while (high - low > 16) {
    const middle = (low + high) >>> 1
    if (isSame(low, middle)) low = middle
    else high = middle
  }
  return low
}

function trimmed(a: Buffer, b: Buffer, [aStart, aEnd, bStart, bEnd]: Part): Part {
  let most = Math.min(aEnd - aStart, bEnd - bStart)
  let head = longest(most, (from, to) => a.compare(b, bStart + from, bStart + to, aStart + from, aStart + to) === 0)
  while (head < most && a[aStart + head] === b[bStart + head]) head++
  while (head > 0 && a[aStart + head - 1] !== NEWLINE) head--
  most -= head
  let tail = longest(most, (from, to) => a.compare(b, bEnd - to, bEnd - from, aEnd - to, aEnd - from) === 0)
  while (tail < most && a[aEnd - tail - 1] === b[bEnd - tail - 1]) tail++
  while (tail > 0 && !(startsLine(a, aEnd - tail) && startsLine(b, bEnd - tail))) tail--
  return [aStart + head, aEnd - tail, bStart + head, bEnd - tail]
}

const startsLine = (text: Buffer, at: number): boolean => at === 0 || text[at - 1] === NEWLINE

/** The parts in which two texts differ, in order. It narrows them by comparing bytes, which is far quicker than a diff. */
export function differingParts(a: Buffer, b: Buffer, within: Part = [0, a.length, 0, b.length]): Part[] {
  const part = trimmed(a, b, within)
  const [aStart, aEnd, bStart, bEnd] = part
  if (aStart === aEnd && bStart === bEnd) return []
  if (Math.min(aEnd - aStart, bEnd - bStart) < 2 * ANCHOR_BYTES) return [part]
  const from = a.indexOf(NEWLINE, (aStart + aEnd - ANCHOR_BYTES) >>> 1)
  if (from < 0 || from + ANCHOR_BYTES > aEnd) return [part]
  const anchor = a.subarray(from, from + ANCHOR_BYTES)
  const expected = [bStart + from - aStart, bEnd - (aEnd - from)]
  const near = Math.max(bStart, Math.min(...expected) - ANCHOR_BYTES)
  const around = b.subarray(near, Math.min(bEnd, Math.max(...expected) + 2 * ANCHOR_BYTES))
  const found = around.indexOf(anchor)
  if (found < 0 || around.includes(anchor, found + 1)) return [part]
  const [aSplit, bSplit] = [from + 1, near + found + 1]
  return [
    ...differingParts(a, b, [aStart, aSplit, bStart, bSplit]),
    ...differingParts(a, b, [aSplit, aEnd, bSplit, bEnd]),
  ]
}
