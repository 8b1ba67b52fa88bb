import { copiesOf, knownTranscripts, readTranscript } from '../../core/content/conversations/copies.ts'
import type { Project } from '../../core/content/project/project.ts'
import type { ConversationFormat } from '../common/definition.ts'
import { parseFields, type Fields } from '../common/fields.ts'

/** Codex's first row holds all of its instructions. */
const LONGEST_FIRST_ROW_BYTES = 1024 * 1024
/** It also ends a chain of forks that loops. */
export const MOST_ANCESTORS = 200

/** Where a transcript's rows may be, the best place first. */
export const sourcesOf = (project: Project, transcript: string): string[] => [
  transcript,
  ...copiesOf(project, transcript),
]

/** Null unless the file looks like this agent's transcript. A hook's event can name any path. */
export async function firstRowOf(format: ConversationFormat, file: string): Promise<Fields | null> {
  const start = file.endsWith('.jsonl') ? await readTranscript(file, LONGEST_FIRST_ROW_BYTES) : null
  const row = start && parseFields(start.toString('utf8', 0, start.indexOf('\n')))
  return row && format.isFirstRow(row) ? row : null
}

/** The bytes of a parent that its fork continues from. */
async function inheritedBytes(project: Project, format: ConversationFormat, paths: readonly string[], length: number) {
  for (const transcript of paths)
    for (const file of sourcesOf(project, transcript)) {
      const row = await firstRowOf(format, file)
      const bytes = row && (await readTranscript(file, length))
      if (row && bytes?.length === length) return { transcript, row, bytes }
    }
  return null
}

/** Puts the rows of a fork's ancestors after its first row. Null if one of them is gone, and has no copy. */
export async function withAncestors(
  project: Project,
  format: ConversationFormat,
  own: { readonly transcript: string; readonly row: Fields; readonly bytes: Buffer },
): Promise<Buffer | null> {
  const firstRowEnd = (bytes: Buffer): number => bytes.indexOf('\n') + 1
  const parts: Buffer[] = []
  for (let link: typeof own | null = own; link && parts.length <= MOST_ANCESTORS;) {
    parts.unshift(link.bytes.subarray(firstRowEnd(link.bytes)))
    const parent = await format.parentOf?.(link.row, link.transcript, knownTranscripts(project))
    if (!parent)
      return link === own ? own.bytes : Buffer.concat([own.bytes.subarray(0, firstRowEnd(own.bytes)), ...parts])
    link = await inheritedBytes(project, format, parent.paths, parent.bytes)
  }
  return null
}
