import { diffArrays } from 'diff'

/** Replaces the old lines from `start` up to `end` with `lines`. */
export interface LineEdit {
  readonly start: number
  readonly end: number
  readonly lines: readonly string[]
}

/** Past this many moved lines a diff takes too long, and all that lies between its ends counts as one edit. */
const MOST_MOVED_LINES = 2000

/** One character for each byte. A line keeps its ending, so that adding a final newline counts as a change. */
export const splitLines = (content: Buffer): string[] => content.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? []

/** The edits that turn `old` into `now`, in order. */
export function lineEdits(old: readonly string[], now: readonly string[]): LineEdit[] {
  const shortest = Math.min(old.length, now.length)
  let head = 0
  while (head < shortest && old[head] === now[head]) head++
  let tail = 0
  while (head + tail < shortest && old.at(-1 - tail) === now.at(-1 - tail)) tail++

  // Drop the lines that only one side has: they cannot be common, and a rewrite then diffs quickly.
  const alsoIn = (lines: readonly string[], others: readonly string[]) => {
    const known = new Set(others.slice(head, others.length - tail))
    return lines
      .slice(head, lines.length - tail)
      .flatMap((line, at) => (known.has(line) ? { line, at: head + at } : []))
  }
  const [a, b] = [alsoIn(old, now), alsoIn(now, old)]
  const parts = diffArrays(
    a.map(({ line }) => line),
    b.map(({ line }) => line),
    { maxEditLength: MOST_MOVED_LINES },
  )

  const edits: LineEdit[] = []
  let [start, from, inA, inB] = [head, head, 0, 0]
  const matchAt = (end = 0, to = 0): void => {
    if (end > start || to > from) edits.push({ start, end, lines: now.slice(from, to) })
    start = end + 1
    from = to + 1
  }
  for (const { added, removed, count } of parts ?? []) {
    for (let line = 0; line < count && !added && !removed; line++) matchAt(a[inA + line]?.at, b[inB + line]?.at)
    if (!added) inA += count
    if (!removed) inB += count
  }
  matchAt(old.length - tail, now.length - tail)
  return edits
}
