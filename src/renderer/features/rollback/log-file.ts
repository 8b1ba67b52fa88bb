import { boundedLog, LOG_END_CHARACTERS } from '../../../shared/rollback.ts'

const END_BYTES = 2 * LOG_END_CHARACTERS

/** Reads only both ends of a long log. Windows PowerShell writes UTF-16, so the cut falls on an even byte. */
export async function readLogFile(file: Blob): Promise<string> {
  const tailStart = Math.max(END_BYTES, Math.floor((file.size - END_BYTES) / 2) * 2)
  const bytes = await new Blob([file.slice(0, END_BYTES), file.slice(tailStart)]).arrayBuffer()
  const mark = bytes.byteLength >= 2 ? new DataView(bytes).getUint16(0) : 0
  return boundedLog(
    new TextDecoder(mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8').decode(bytes),
  )
}
