import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import type { ConversationFormat, CutRequest } from '../common/definition.ts'
import { amount, fields, parseFields, text } from '../common/fields.ts'
import { linesOf, rowsWith } from '../common/transcript-rows.ts'

const SESSION_FOLDERS = ['sessions', 'archived_sessions']
/** The fields by which a fork points at its parent. */
const PARENT_FIELD = /^(history_base$|forked_from_)/

const homeOf = (transcript: string): string | null =>
  /^(.+)[\\/](?:archived_)?sessions[\\/]/.exec(transcript)?.[1] ?? null

/** The turn's first row is written before the prompt's hook runs, so the file's size does not tell. */
function cut(bytes: Buffer, { mark: { turn_id } }: CutRequest): string[] | null {
  if (turn_id === null) return null
  const lines = linesOf(bytes)
  const starts = rowsWith(lines, '"task_started"').filter(({ row }) => fields(row.payload).type === 'task_started')
  const start = starts.find(({ row }) => fields(row.payload).turn_id === turn_id)
  if (!start) return null
  return start === starts[0] ? [] : lines.slice(0, start.at)
}

/** Codex opens a session only by its id, from its own folder. The new one has all of its history, and no parent. */
const reopen: ConversationFormat['reopen'] = (lines, { transcript, userFolder, nowMs }) => {
  const [id, timestamp] = [randomUUID(), new Date(nowMs).toISOString()]
  const rows = lines.map(parseFields).filter((row) => row !== null)
  const renamed = rows.map((row, ordinal) => {
    const payload = fields(row.payload)
    if (ordinal > 0)
      return { ...row, ordinal, ...('thread_id' in payload && { payload: { ...payload, thread_id: id } }) }
    const own = Object.entries(payload).filter(([key]) => !PARENT_FIELD.test(key))
    return { ...row, ordinal, payload: { ...Object.fromEntries(own), id, session_id: id, timestamp } }
  })
  const name = `rollout-${timestamp.slice(0, 19).replaceAll(':', '-')}-${id}.jsonl`
  const file = join(homeOf(transcript) ?? userFolder, 'sessions', ...timestamp.slice(0, 10).split('-'), name)
  return { file, lines: renamed.map((row) => JSON.stringify(row)), args: ['resume', id] }
}

/** A fork, and Codex's own rewind, start a file that holds only its own turns. */
const parentOf: ConversationFormat['parentOf'] = async (firstRow, transcript, known) => {
  const base = fields(fields(firstRow.payload).history_base)
  const threadId = text(base.thread_id)
  if (threadId === undefined) return null
  const isParent = (path: string): boolean => path !== transcript && path.endsWith(`${threadId}.jsonl`)
  const home = homeOf(transcript)
  const paths = known.filter(isParent)
  const isFound = paths.some((path) => existsSync(path))
  for (const folder of isFound || home === null ? [] : SESSION_FOLDERS.map((name) => join(home, name))) {
    const names = await readdir(folder, { recursive: true }).catch(() => [])
    paths.push(...names.map((name) => join(folder, name)).filter(isParent))
  }
  return { paths: [...new Set(paths)], bytes: amount(base.end_byte_offset) ?? 0 }
}

export const conversation: ConversationFormat = {
  program: 'codex',
  isFirstRow: (row) => row.type === 'session_meta',
  cut,
  reopen,
  movedTo: homeOf,
  parentOf,
}
