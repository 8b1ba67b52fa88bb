import { asInTranscript } from '../../core/content/conversations/copies.ts'
import type { ConversationFormat, CutRequest } from '../common/definition.ts'
import { hasRowOfType, linesOf } from '../common/transcript-rows.ts'

/** Later rows patch and remove earlier ones, so the cut is by bytes: at the size that the prompt's hook saw. */
function cut(bytes: Buffer, { mark, prompt }: CutRequest): string[] | null {
  if (mark.bytes === null || mark.bytes === 0) return []
  if (bytes[mark.bytes - 1] !== 0x0a) return null
  // If other messages follow and the prompt does not, the file has been rewritten or the hook came late.
  const rest = bytes.subarray(mark.bytes)
  const [firstLine = ''] = prompt?.trim().split('\n') ?? []
  if (
    !rest.includes(asInTranscript(firstLine.slice(0, 40).replace(/@.*|[\ud800-\udbff]$/, ''))) &&
    hasRowOfType(linesOf(rest), 'gemini')
  )
    return null
  const kept = linesOf(bytes.subarray(0, mark.bytes))
  return kept.some((line) => /"type":\s*"gemini"/.test(line)) ? kept : []
}

export const conversation: ConversationFormat = {
  program: 'gemini',
  isFirstRow: (row) => typeof row.sessionId === 'string',
  cut,
  reopen: (lines, { file }) => ({ file, lines, args: ['--session-file', file] }),
  movedTo: (transcript) => /^(.+)[\\/]\.gemini[\\/]tmp[\\/]/.exec(transcript)?.[1] ?? null,
}
