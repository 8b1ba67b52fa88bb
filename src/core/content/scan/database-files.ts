import { closeSync, constants, openSync, readSync, type Stats } from 'node:fs'
import { osPath } from '../../base/files/names.ts'
import { isGone, isPathFault, lstatOrNull } from '../../base/files/paths.ts'
import { sameStats } from './read-file.ts'

// What the files of a SQLite database say about it: https://sqlite.org/fileformat.html

const DATABASE_MAGIC = Buffer.from('SQLite format 3\0')
const WAL_MAGIC = Buffer.from('377f06', 'hex')
const JOURNAL_MAGIC = Buffer.from('d9d505f920a163d7', 'hex')
const HEADER_BYTES = { database: 28, wal: 32, journal: 28 }
const NOTHING = Buffer.alloc(0)

/** Fills `into` from the start of a file, and returns the part that was filled. */
export function readStart(path: string, into: Buffer): Buffer {
  const descriptor = openSync(osPath(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
  try {
    return into.subarray(0, readSync(descriptor, into, 0, into.length, 0))
  } finally {
    closeSync(descriptor)
  }
}

/** Empty unless the file can be read and starts with `magic`. */
function headerOf(path: string, sizeBytes: number, magic: Buffer): Buffer {
  try {
    if (!lstatOrNull(path)?.isFile()) return NOTHING
    const header = readStart(path, Buffer.alloc(sizeBytes))
    return header.length === sizeBytes && header.subarray(0, magic.length).equals(magic) ? header : NOTHING
  } catch (error) {
    if (isGone(error) || isPathFault(error)) return NOTHING
    throw error
  }
}

/** Null if the file is not a SQLite database, or is an encrypted one. */
export function databaseHeader(path: string): { readonly usesWal: boolean; readonly changeCounter: number } | null {
  const header = headerOf(path, HEADER_BYTES.database, DATABASE_MAGIC)
  return header.length > 0 ? { usesWal: header[18] === 2, changeCounter: header.readUInt32BE(24) } : null
}

/** A WAL or a hot journal. While its header stays the same, it has every page that is written to the database. */
export interface ActiveLog {
  readonly suffix: '-wal' | '-journal'
  /** Holds a random number that is drawn anew whenever the log starts again. */
  readonly header: string
}

export function activeLog(path: string): ActiveLog | null {
  const wal = headerOf(`${path}-wal`, HEADER_BYTES.wal, WAL_MAGIC)
  if (wal.length > 0) return { suffix: '-wal', header: wal.toString('hex') }
  const journal = headerOf(`${path}-journal`, HEADER_BYTES.journal, JOURNAL_MAGIC)
  return journal.length > 0 ? { suffix: '-journal', header: journal.toString('hex') } : null
}

export function sameOrBothAbsent(a: Stats | null | undefined, b: Stats | null | undefined): boolean {
  return a && b ? sameStats(a, b) : !a && !b
}
