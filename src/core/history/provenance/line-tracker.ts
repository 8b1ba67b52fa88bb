import { withUnixEndings } from '../../base/files/text.ts'
import type { Pacer } from '../../base/pacer.ts'
import type { Oid } from '../../content/store/objects.ts'
import { matchLines, sharedBytes } from './match-lines.ts'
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
      return outcome(this.lines, 0, this.lines.length, lines, matches)
    }
    return undefined
  }

  async #compare(text: Buffer, writer: Writer): Promise<Outcome> {
    const [old, before] = [this.lines, this.#text]
    // Only the lines between the first difference and the last are split and compared.
    const shortest = Math.min(before.length, text.length)
    const sameStart = sharedBytes(before, text, 'start', shortest)
    let [start, startBytes, end, endBytes] = [0, 0, old.length, 0]
    for (let line = old[0]; line && startBytes + line.text.length < sameStart; line = old[++start])
      startBytes += line.text.length + 1
    const sameEnd = sharedBytes(before, text, 'end', shortest - startBytes)
    for (let line = old[end - 1]; line && endBytes + line.text.length + 1 < sameEnd; line = old[--end - 1])
      endBytes += line.text.length + 1

    const texts = text
      .toString('latin1', startBytes, text.length - endBytes)
      .split('\n')
      .slice(0, -1)
    const matches = matchLines(textsOf(old.slice(start, end)), texts)
    // What Belay restores and no known version holds is from before the record.
    const author = writer?.kind === 'belay' ? null : writer
    const middle = matches.map(
      (at, index) => (at >= 0 && old[start + at]) || { text: texts[index] ?? '', writer: author },
    )
    const result = outcome(old, start, end, middle, matches)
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

type Outcome = Pick<Edit, 'added' | 'removed'> & { readonly lines: Line[] }

const isRestore = (writer: Writer): boolean => writer?.kind === 'belay' || writer?.kind === 'git'

/** Replaces `old` from `start` to `end` with `middle`. `matches` tells where in that range each of its lines was. */
function outcome(
  old: readonly Line[],
  start: number,
  end: number,
  middle: readonly Line[],
  matches: number[],
): Outcome {
  const added: number[] = []
  const removed: [number, Line][] = []
  let next = start
  const removeUpTo = (stop: number): void => {
    for (let line = old[next]; line && next < stop; line = old[++next]) removed.push([next, line])
  }
  for (const [index, match] of matches.entries()) {
    // A line that has moved up past others counts as removed and added, so that the edit can be undone in order.
    if (match < 0 || start + match < next) added.push(start + index)
    else {
      removeUpTo(start + match)
      next++
    }
  }
  removeUpTo(end)
  return { lines: old.slice(0, start).concat(middle, old.slice(end)), added, removed }
}
