import { resolve } from 'node:path'
import { asInTranscript } from '../../core/content/conversations/copies.ts'
import type { ConversationFormat, CutRequest } from '../common/definition.ts'
import { fields, items, text, type Fields } from '../common/fields.ts'
import { hasRowOfType, linesOf, rowsWith } from '../common/transcript-rows.ts'

const isToolResult = (row: Fields): boolean =>
  items(fields(row.message).content).some((part) => fields(part).type === 'tool_result')

/** In a fork, every inherited row takes the first new prompt's `promptId`, so that alone does not tell. */
function promptRow(lines: readonly string[], { mark: { turn_id }, prompt }: CutRequest) {
  if (turn_id === null) return undefined
  const rows = rowsWith(lines, turn_id).filter(
    ({ row }) => row.type === 'user' && !row.isSidechain && !isToolResult(row),
  )
  const stamped = rows.filter(({ row }) => row.promptId === turn_id)
  const holdsPrompt = ({ row }: { row: Fields }): boolean =>
    prompt !== null && !row.isMeta && JSON.stringify(fields(row.message)).includes(asInTranscript(prompt))
  const hasInherited = rows.some(({ row }) => row.turnPromptId !== undefined)
  return (
    rows.find(({ row }) => row.turnPromptId === turn_id) ??
    stamped.findLast(holdsPrompt) ??
    (hasInherited ? undefined : stamped[0])
  )
}

/** The file is a tree. The rows between a prompt's parent and the prompt are a branch that the user abandoned. */
function cut(bytes: Buffer, request: CutRequest): string[] | null {
  const lines = linesOf(bytes)
  const prompt = promptRow(lines, request)
  if (prompt?.row.parentUuid === null) return []
  const parentId = text(prompt?.row.parentUuid)
  if (!prompt || parentId === undefined) return null
  const parent = rowsWith(lines.slice(0, prompt.at), parentId).findLast(({ row }) => row.uuid === parentId)
  if (!parent) return null
  // These hold the text of a prompt that was typed ahead, which may be the one to leave out.
  const kept = lines.slice(0, parent.at + 1).filter((line) => !hasRowOfType([line], 'queue-operation'))
  const remembers = hasRowOfType(kept, 'assistant') || kept.some((line) => line.includes('"isCompactSummary":true'))
  return remembers ? kept : []
}

export const conversation: ConversationFormat = {
  program: 'claude',
  isFirstRow: (row) =>
    typeof row.type === 'string' && ['sessionId', 'uuid', 'leafUuid', 'messageId'].some((key) => key in row),
  cut,
  // Without `--fork-session` the old session's id is used again.
  reopen: (lines, { file }) => ({ file, lines, args: ['--resume', file, '--fork-session'] }),
  movedTo: (transcript) =>
    /[\\/]projects[\\/][^\\/]+[\\/][^\\/]+$/.test(transcript) ? resolve(transcript, '../../..') : null,
}
