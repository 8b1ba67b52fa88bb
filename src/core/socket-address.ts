import { createHash } from 'node:crypto'
import { lstatSync, mkdirSync } from 'node:fs'
import { posix } from 'node:path'
import { BelayError } from '../shared/errors.ts'

/** macOS allows 104 bytes with the final NUL, and Linux 108. */
const LONGEST_SOCKET_PATH_BYTES = 103

export function socketAddress(
  home: string,
  platform: NodeJS.Platform = process.platform,
  uid = process.getuid?.(),
): string {
  const name = createHash('sha256').update(home).digest('hex').slice(0, 24)
  if (platform === 'win32') return `\\\\.\\pipe\\belay-${name}`
  const beside = posix.join(home, 'run', 'belay.sock')
  // Not TMPDIR: an agent's hook and the app may each have another.
  return Buffer.byteLength(beside) <= LONGEST_SOCKET_PATH_BYTES ? beside : `/tmp/belay-${uid}/${name}.sock`
}

/** Whether only this user can reach the socket, or could have put it there. */
export function isPrivate(address: string): boolean {
  if (process.platform === 'win32') return true
  const folder = lstatSync(posix.dirname(address), { throwIfNoEntry: false })
  return (
    folder !== undefined && folder.isDirectory() && folder.uid === process.getuid?.() && (folder.mode & 0o077) === 0
  )
}

export function prepareSocketFolder(address: string): void {
  if (process.platform === 'win32') return
  const folder = posix.dirname(address)
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  if (isPrivate(address)) return
  throw new BelayError(
    'refused',
    `Other users can reach ${folder}, where Belay keeps its socket.`,
    'Remove that folder, then try again.',
  )
}
