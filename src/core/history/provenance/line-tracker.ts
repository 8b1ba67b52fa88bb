import { withUnixEndings } from '../../base/files/text.ts'
import type { Pacer } from '../../base/pacer.ts'
import type { Oid } from '../../content/store/objects.ts'
import { differingParts } from './differing-parts.ts'
import { matchLines } from './match-lines.ts'
import type { Writer } from './writer.ts'

export interface Line {
  /** Its bytes, as Latin-1, without the line ending. */
  readonly text: string
  readonly writer: Writer
}

/** One change, with what it takes to get back the version before it. */
interface Edit {
  readonly from: Oid | null
  readonly writer: Writer
  /** Indexes in the version after it. */
  readonly added: readonly number[]
  /** Indexes in the version before it, rising. */
  readonly removed: readonly (readonly [at: number, line: Line])[]
}

const NEWLINE = Buffer.from('\n')
/** How many earlier versions are searched for the lines that one restore has brought back. */
const MOST_SEARCHED = 50

/** A change of line endings, or a final newline, changes nobody's line. */
function normalized(content: Buffer): Buffer {
  const text = content.includes(0x0d) ? withUnixEndings(content) : content
  return text.length === 0 || text.at(-1) === 0x0a ? text : Buffer.concat([text, NEWLINE])
}

const textsOf = (lines: readonly Line[]): string[] => lines.map(({ text }) => text)

function undone(lines: readonly Line[], { added, removed }: Edit): Line[] {
  const earlier: Line[] = []
  let [nextAdded, nextRemoved] = [0, 0]
  for (let at = 0; at <= lines.length; at++) {
    for (let back = removed[nextRemoved]; back?.[0] === earlier.length; back = removed[++nextRemoved])
      earlier.push(back[1])
    const line = lines[at]
    if (added[nextAdded] === at) nextAdded++
    else if (line) earlier.push(line)
  }
  return earlier
}

/** Follows a file's lines through its versions, oldest first. */
export class LineTracker {
  lines: readonly Line[] = []
  oid: Oid | null = null
  #text: Buffer = Buffer.alloc(0)
  readonly #edits: Edit[] = []
  readonly #pacer: Pacer

  constructor(pacer: Pacer) {
    this.#pacer = pacer
  }

  async advance(oid: Oid | null, content: Buffer, writer: Writer): Promise<void> {
    const text = normalized(content)
    const edit = this.#putBack(oid, writer) ?? (await this.#compare(text, writer))
    this.#edits.push({ from: this.oid, writer, added: edit.added, removed: edit.removed })
    this.lines = edit.lines
    this.oid = oid
    this.#text = text
  }

  /** A version that Belay or git has put back has its old lines. So has one that a turn returns to, as with a stash. */
  #putBack(oid: Oid | null, writer: Writer): Outcome | undefined {
    const edits = this.#edits
    const isOwn = (edit: Edit | undefined): boolean =>
      writer?.kind === 'agent' && edit?.writer?.kind === 'agent' && edit.writer.turn === writer.turn
    for (let at = edits.length - 1; at >= 0 && (isRestore(writer) || isOwn(edits[at])); at--) {
      if (edits[at]?.from !== oid) continue
      const lines = edits.slice(at).reduceRight(undone, this.lines)
      const places = new Map(this.lines.map((line, index) => [line, index]))
      const matches = lines.map((line) => places.get(line) ?? -1)
      const result: Outcome = { lines: [], added: [], removed: [] }
      replace(result, 0, this.lines, lines, matches)
      return result
    }
    return undefined
  }

  async #compare(text: Buffer, writer: Writer): Promise<Outcome> {
    const old = this.lines
    // What Belay restores and no known version holds is from before the record.
    const author = writer?.kind === 'belay' ? null : writer
    const result: Outcome = { lines: [], added: [], removed: [] }
    let [at, atBytes] = [0, 0]
    const linesUpTo = (bytes: number): Line[] => {
      const start = at
      while (atBytes < bytes) atBytes += (old[at++]?.text.length ?? Infinity) + 1
      return old.slice(start, at)
    }
    for (const [oldStart, oldEnd, start, end] of differingParts(this.#text, text)) {
      result.lines = result.lines.concat(linesUpTo(oldStart))
      const [replacedAt, replaced] = [at, linesUpTo(oldEnd)]
      const texts = text.toString('latin1', start, end).split('\n').slice(0, -1)
      const matches = matchLines(textsOf(replaced), texts)
      const fresh = matches.map((match, index) => replaced[match] ?? { text: texts[index] ?? '', writer: author })
      replace(result, replacedAt, replaced, fresh, matches)
    }
    result.lines = result.lines.concat(old.slice(at))
    if (isRestore(writer)) await this.#revive(result, writer?.kind === 'git')
    return result
  }

  /** Replaces the added lines with those of earlier versions that they bring back. */
  async #revive({ lines, added }: Outcome, mayBeNew: boolean): Promise<void> {
    const [texts, unknown, present] = [textsOf(lines), new Set(added), new Set(lines)]
    const wanted = new Set(added.map((at) => texts[at]))
    let [version, searched] = [this.lines, 0]
    for (const edit of this.#edits.toReversed()) {
      if (unknown.size === 0 || searched === MOST_SEARCHED) return
      if (this.#pacer.due) await this.#pacer.pause()
      version = undone(version, edit)
      const gone = new Set(
        edit.removed.flatMap(([, line]) => (wanted.has(line.text) && !present.has(line) ? line : [])),
      )
      if (gone.size === 0) continue
      searched++
      const matches = matchLines(textsOf(version), texts)
      const found = [...unknown].flatMap((at) => {
        const line = version[matches[at] ?? -1]
        return line && gone.has(line) ? { at, line } : []
      })
      // Another branch's braces and blank lines are not the ones that someone deleted here.
      if (mayBeNew && !found.some(({ line }) => /[\w\x80-\xff]/.test(line.text))) continue
      for (const { at, line } of found) {
        lines[at] = line
        present.add(line)
        unknown.delete(at)
      }
    }
  }
}

interface Outcome {
  lines: Line[]
  readonly added: number[]
  readonly removed: [at: number, line: Line][]
}

const isRestore = (writer: Writer): boolean => writer?.kind === 'belay' || writer?.kind === 'git'

/** Appends `fresh` in place of `old`, which began at `oldAt`. `matches` tells where in `old` each fresh line was. */
function replace(
  outcome: Outcome,
  oldAt: number,
  old: readonly Line[],
  fresh: readonly Line[],
  matches: number[],
): void {
  let next = 0
  const removeUpTo = (stop: number): void => {
    for (let line = old[next]; line && next < stop; line = old[++next]) outcome.removed.push([oldAt + next, line])
  }
  for (const [index, line] of fresh.entries()) {
    const match = matches[index] ?? -1
    // A line that has moved up past others counts as removed and added, so that the edit can be undone in order.
    if (match < next) outcome.added.push(outcome.lines.length)
    else {
      removeUpTo(match)
      next++
    }
    outcome.lines.push(line)
  }
  removeUpTo(old.length)
}
