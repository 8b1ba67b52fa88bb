/** The little Markdown that Belay's own documents use. Anything else, HTML and links included, stays plain text. */
export type Block =
  | { readonly type: 'heading'; readonly level: number; readonly text: string }
  | { readonly type: 'paragraph' | 'code'; readonly text: string }
  | { readonly type: 'list'; readonly numbered: boolean; readonly items: readonly string[] }
  | { readonly type: 'table'; readonly head: readonly string[]; readonly rows: readonly (readonly string[])[] }

export interface Span {
  readonly style: 'plain' | 'code' | 'strong'
  readonly text: string
}

const HEADING = /^(#{1,6}) +/
const BULLET = /^\s*[-*] +/
const NUMBER = /^\s*\d+\. +/
const FENCE = /^`{3,}(?=[^`]*$)/
const TABLE_RULE = /^\|[-:| ]+$/
const INLINE = /\\(?<escaped>[!-/:-@[-`{-~])|`(?<code>[^`]+)`|\*\*(?<strong>(?:\\.|[^*\\])+)\*\*/g

function cellsOf(row: string): string[] {
  const cells =
    row
      .trim()
      .slice(1)
      .match(/(?:\\.|[^|\\])*\|/g) ?? []
  return cells.map((cell) => cell.slice(0, -1).trim().replaceAll('\\|', '|'))
}

export function parseBlocks(markdown: string): Block[] {
  const lines = markdown.split(/\r?\n/)
  const blocks: Block[] = []
  let next = 0

  function takeWhile(belongs: (line: string) => boolean): string[] {
    const start = next
    while (next < lines.length && belongs(lines[next] ?? '')) next += 1
    return lines.slice(start, next)
  }

  while (next < lines.length) {
    const line = lines[next] ?? ''
    const marker = [BULLET, NUMBER].find((pattern) => pattern.test(line))
    if (marker) {
      const items = takeWhile((item) => marker.test(item)).map((item) => item.replace(marker, ''))
      blocks.push({ type: 'list', numbered: marker === NUMBER, items })
    } else if (line.startsWith('|') && TABLE_RULE.test(lines[next + 1] ?? '')) {
      const [head = [], , ...rows] = takeWhile((row) => row.startsWith('|')).map(cellsOf)
      blocks.push({ type: 'table', head, rows })
    } else {
      next += 1
      const fence = FENCE.exec(line)?.[0]
      const hashes = HEADING.exec(line)?.[1]
      if (fence) {
        blocks.push({ type: 'code', text: takeWhile((code) => !code.startsWith(fence)).join('\n') })
        next += 1
      } else if (hashes) blocks.push({ type: 'heading', level: hashes.length, text: line.replace(HEADING, '') })
      else if (line.trim() !== '') blocks.push({ type: 'paragraph', text: line })
    }
  }
  return blocks
}

/** The text of a `strong` span is Markdown still. */
export function parseSpans(text: string): Span[] {
  const spans: Span[] = []
  let end = 0
  for (const match of text.matchAll(INLINE)) {
    const { escaped = '', code, strong } = match.groups ?? {}
    spans.push({ style: 'plain', text: text.slice(end, match.index) + escaped })
    if (code) spans.push({ style: 'code', text: code })
    if (strong) spans.push({ style: 'strong', text: strong })
    end = match.index + match[0].length
  }
  return [...spans, { style: 'plain' as const, text: text.slice(end) }].filter((span) => span.text !== '')
}
