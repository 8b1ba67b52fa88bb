import { lineEdits, splitLines, type LineEdit } from './line-edits.ts'

// A three-way merge that, unlike git's, takes changes on neighbouring lines for independent.

interface Sides {
  readonly base: Buffer
  /** The text to apply a change to. */
  readonly onto: Buffer
  /** The change is from `base` to this. */
  readonly changed: Buffer
}

interface Edit extends LineEdit {
  readonly side: 'onto' | 'changed'
}

const NEWLINE = 0x0a
const LONGEST_SLIDE = 10

/** Null if both sides changed the same lines, or added different ones at the same place. */
export const mergeLines = (sides: Sides): Buffer | null => merge(sides, false)

/** Where the sides clash, the change wins. */
export const forceLines = (sides: Sides): Buffer => merge(sides, true) ?? sides.changed

function merge(sides: Sides, changeWins: boolean): Buffer | null {
  // A missing last newline is merged apart, or adding a line below would count as changing the last one.
  const texts = [sides.base, sides.onto, sides.changed]
  const ending = texts.some((text) => text.includes('\r\n')) ? '\r\n' : '\n'
  const isOpen = (text: Buffer): boolean => text.length > 0 && text.at(-1) !== NEWLINE
  const [base = [], onto = [], changed = []] = texts.map((text) =>
    splitLines(isOpen(text) ? Buffer.concat([text, Buffer.from(ending)]) : text),
  )
  const editsOf = (side: Edit['side'], lines: readonly string[]): Edit[] =>
    lineEdits(base, lines).flatMap((edit) => lineByLine(base, { ...edit, side }))
  const existing = editsOf('onto', onto)
  const edits = interleave(base, [...existing, ...editsOf('changed', changed)], changeWins)
  if (!edits) return null

  const parts = edits.flatMap(({ start, lines }, at) => [base.slice(edits[at - 1]?.end ?? 0, start), lines])
  const text = [...parts, base.slice(edits.at(-1)?.end ?? 0)].flat().join('')
  const last = existing.at(-1)
  const hasOwnEnd = last?.end === base.length && last.lines.length > 0 && edits.at(-1)?.side === 'onto'
  const endsOpen = isOpen(hasOwnEnd || isOpen(sides.base) === isOpen(sides.changed) ? sides.onto : sides.changed)
  return Buffer.from(endsOpen ? text.slice(0, text.endsWith(ending) ? -ending.length : -1) : text, 'latin1')
}

/** Splits an edit that only reworded each of its lines, so that another edit may come between them. */
function lineByLine(base: readonly string[], edit: Edit): Edit[] {
  const { start, end, lines, side } = edit
  const isReworded = lines.length === end - start && lines.every((line, at) => isAlike(line, base[start + at] ?? ''))
  return isReworded
    ? lines.map((line, at) => ({ start: start + at, end: start + at + 1, lines: [line], side }))
    : [edit]
}

function isAlike(one: string, other: string): boolean {
  const [a, b] = [one.trim(), other.trim()]
  const shortest = Math.min(a.length, b.length)
  let head = 0
  while (head < shortest && a[head] === b[head]) head++
  let tail = 0
  while (head + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++
  return 2 * (head + tail) >= shortest
}

const inOrder = (a: Edit, b: Edit): number => a.start - b.start || a.end - b.end
const isInsertion = ({ start, end }: Edit): boolean => start === end
const isDeletion = ({ lines }: Edit): boolean => lines.length === 0

/** Puts both sides' edits in one order, with none overlapping. */
function interleave(base: readonly string[], edits: readonly Edit[], changeWins: boolean): Edit[] | null {
  const placed: Edit[] = []
  for (const edit of edits.toSorted(inOrder)) {
    const last = placed.at(-1)
    if (!last || !clash(last, edit)) {
      placed.push(edit)
      continue
    }
    placed.pop()
    const settled = settle(base, last, edit, placed.at(-1)) ?? (changeWins ? [override(last, edit)] : null)
    if (!settled) return null
    placed.push(...settled)
  }
  return placed
}

/** `first` does not start after `second`. */
function clash(first: Edit, second: Edit): boolean {
  if (first.end !== second.start) return first.end > second.start
  if (first.side === second.side) return false
  if (isInsertion(first) && isInsertion(second)) return true
  // Both sides may have put the same line here, and it must not end up twice.
  const added = new Set(first.lines)
  const isEdge = (line: string | undefined, others: { has: (line: string) => boolean }): boolean =>
    line !== undefined && /\w/.test(line) && others.has(line)
  return isEdge(second.lines[0], added) && isEdge(first.lines.at(-1), new Set(second.lines))
}

function settle(base: readonly string[], first: Edit, second: Edit, above: Edit | undefined): Edit[] | null {
  if (isDeletion(first) && isDeletion(second)) return [{ ...first, end: Math.max(first.end, second.end) }]
  if (inOrder(first, second) === 0 && first.lines.join('') === second.lines.join('')) return [first]
  if (first.end === second.start) return null
  // Among repeated lines, such as braces and blanks, a diff may have placed an edit lower than it was made.
  for (const one of slidUp(base, first)) {
    for (const other of slidUp(base, second)) {
      const [upper = one, lower = other] = [one, other].toSorted(inOrder)
      if (!clash(upper, lower) && upper.start > (above?.end ?? -1)) return [upper, lower]
    }
  }
  return null
}

/** An edit, and the same edit at each higher place where it gives the same text. */
function* slidUp(base: readonly string[], edit: Edit): Generator<Edit> {
  let { start, end, lines } = edit
  for (let slid = 0; slid <= LONGEST_SLIDE; slid++) {
    yield { ...edit, start, end, lines }
    const line = base[start - 1]
    const last = isDeletion(edit) ? base[end - 1] : isInsertion(edit) ? lines.at(-1) : undefined
    if (line === undefined || line !== last) return
    if (isInsertion(edit)) lines = [line, ...lines.slice(0, -1)]
    start--
    end--
  }
}

function override(first: Edit, second: Edit): Edit {
  const keepsBoth = first.side === second.side || isInsertion(first) || isInsertion(second)
  const lines = [first, second].flatMap((edit) => (keepsBoth || edit.side === 'changed' ? edit.lines : []))
  return { start: first.start, end: Math.max(first.end, second.end), lines, side: 'changed' }
}
