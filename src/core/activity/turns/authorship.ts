import { LONGEST_SEARCH_CHARACTERS, type Blame, type SearchResult } from '../../../shared/authorship.ts'
import { BelayError } from '../../../shared/errors.ts'
import { grouped } from '../../../shared/format.ts'
import type { FileVersion } from '../../../shared/snapshots.ts'
import type { Author } from '../../../shared/turns.ts'
import { isoTime } from '../../base/clock.ts'
import { BRIEF_SLICE_MS, Pacer } from '../../base/pacer.ts'
import { isInArea } from '../../content/diff/changes.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { parseTurn, promptOf, turnByNumber, type TurnRecord } from '../../content/turns/turns.ts'
import { blameLines } from '../../history/provenance/blame.ts'
import { literalPattern, searchContent } from '../../history/provenance/search.ts'
import type { Writer } from '../../history/provenance/writer.ts'
import { fileHistory } from '../../history/timeline/history.ts'
import { presentAuthor, presentTurn } from './present.ts'

const EARLIER: Author = { kind: 'earlier', agent: null, turn: null }
const TURNS_AT_ONCE = 100

/** Presents writers, and reads each turn once. */
class Authors {
  readonly turns = new Map<number, TurnRecord>()
  readonly #project: Project

  constructor(project: Project) {
    this.#project = project
  }

  of(writer: Writer): Author {
    if (writer?.kind !== 'agent') return writer ? presentAuthor(this.#project, writer) : EARLIER
    const turn = this.#turnOf(writer)
    return turn ? { kind: 'agent', agent: turn.agent, turn: turn.id } : EARLIER
  }

  withPrompt(writer: Writer): { author: Author; prompt: string | null } {
    const turn = this.#turnOf(writer)
    return { author: this.of(writer), prompt: turn ? promptOf(turn) : null }
  }

  #turnOf(writer: Writer): TurnRecord | undefined {
    if (writer?.kind !== 'agent' || writer.turn === null) return undefined
    const turn = this.turns.get(writer.turn) ?? turnByNumber(this.#project.turns, writer.turn)
    if (turn) this.turns.set(turn.n, turn)
    return turn
  }
}

export async function blameFile(project: Project, root: Root, path: string): Promise<Blame> {
  const found = await blameLines(project, root, path)
  const authors = new Authors(project)
  const lines = found.lines.map(({ text, writer }, index) => ({
    line: index + 1,
    text: /[\x80-\xff]/.test(text) ? Buffer.from(text, 'latin1').toString() : text,
    author: authors.of(writer),
  }))
  const turns = [...authors.turns.values()]
    .toSorted((a, b) => b.n - a.n)
    .map((turn) => ({ id: turn.id, agent: turn.agent, prompt: promptOf(turn), started_at: isoTime(turn.started_ms) }))
  return { path, private: found.ignored || isInArea(path, 'secrets'), lines, turns }
}

export async function versionsWithAuthors(project: Project, root: Root, path: string): Promise<FileVersion[]> {
  const authors = new Authors(project)
  const versions = await fileHistory(project, root, path)
  return versions.map(({ writer, ...version }) => ({ ...version, ...authors.withPrompt(writer) }))
}

interface SearchRequest {
  readonly text: string
  readonly limit?: number | undefined
  readonly skip_private?: boolean | undefined
}

export async function searchHistory(project: Project, root: Root, request: SearchRequest): Promise<SearchResult> {
  const { text, limit = Infinity, skip_private: skipPrivate = false } = request
  if (text.trim() === '')
    throw new BelayError(
      'invalid_input',
      'There is nothing to search for.',
      'Give some text, such as the name of a function.',
    )
  if (text.length > LONGEST_SEARCH_CHARACTERS) {
    const message = `A search takes at most ${grouped(LONGEST_SEARCH_CHARACTERS)} characters.`
    throw new BelayError('invalid_input', message, 'Search for one line of it.')
  }
  const [pattern, pacer] = [literalPattern(text), new Pacer(project.stopping.signal, BRIEF_SLICE_MS)]
  const { hits, more, unread } = await searchContent(project, root, { pattern, limit, skipPrivate, pacer })
  const authors = new Authors(project)
  const versions = hits.map(({ path, change, snapshot, writer, atMs, line, excerpt }) => {
    const { author, prompt } = authors.withPrompt(writer)
    const snapshot_id = snapshot?.metadata.id ?? null
    return { path, change, snapshot_id, turn: author.turn, author, prompt, at: isoTime(atMs), line, excerpt }
  })

  const older = project.turns.prepare(
    `SELECT n, data FROM turns WHERE root_id = ? AND n < ? ORDER BY n DESC LIMIT ${TURNS_AT_ONCE}`,
  )
  // Only a row that has the text's longest line, as JSON spells it, is worth parsing.
  const [longestLine] = text.split(/\r?\n/).toSorted((a, b) => b.length - a.length)
  const inJson = literalPattern(JSON.stringify(longestLine).slice(1, -1))
  const turns = []
  for (let page = older.all(root.id, Infinity); page.length > 0; page = older.all(root.id, Number(page.at(-1)?.n))) {
    for (const row of page) {
      if (pacer.due) await pacer.pause()
      if (String(row.data).search(inJson) < 0) continue
      const turn = parseTurn(row)
      if (![promptOf(turn), turn.reply].some((said) => said !== null && said.search(pattern) >= 0)) continue
      if (turns.length === limit) return { turns, versions, more: true, unread }
      turns.push(presentTurn(project, turn))
    }
  }
  return { turns, versions, more, unread }
}
