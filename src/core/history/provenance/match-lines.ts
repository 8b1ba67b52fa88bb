import { diffArrays } from 'diff'

/** Past this many edits an exact diff would hold up the project's saves. */
const MOST_EXACT_EDITS = 400

/** For each line of `now`, the index of the same line in `old`, or -1 if it is new. */
export function matchLines(old: readonly string[], now: readonly string[]): number[] {
  // Lines that only one side has cannot match, and without them most diffs are trivial.
  const [inOld, inNow] = [new Set(old), new Set(now)]
  const [oldAt, nowAt] = [indexesIn(old, inNow), indexesIn(now, inOld)]
  const [a, b] = [oldAt.map((at) => old[at] ?? ''), nowAt.map((at) => now[at] ?? '')]
  const matches = now.map(() => -1)
  const pair = (from: number, to: number): void => void (matches[nowAt[to] ?? 0] = oldAt[from] ?? -1)

  if (a.length === 0) return matches
  const parts = diffArrays(a, b, { maxEditLength: MOST_EXACT_EDITS })
  if (parts) {
    let [from, to] = [0, 0]
    for (const { added, removed, count } of parts) {
      if (added) to += count
      else if (removed) from += count
      else for (let left = count; left > 0; left--) pair(from++, to++)
    }
  } else {
    // Most of the file has been reordered. Equal lines are paired in turn.
    const places = Map.groupBy([...a.keys()].toReversed(), (at) => a[at])
    for (const [to, line] of b.entries()) pair(places.get(line)?.pop() ?? -1, to)
  }
  return matches
}

function indexesIn(lines: readonly string[], wanted: ReadonlySet<string>): number[] {
  const indexes: number[] = []
  for (let at = 0; at < lines.length; at++) if (wanted.has(lines[at] ?? '')) indexes.push(at)
  return indexes
}
