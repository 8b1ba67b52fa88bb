import { closeSync, constants, openSync, readSync, type Stats } from 'node:fs'
import { COMPANION_SUFFIXES } from '../../base/files/databases.ts'
import { osPath } from '../../base/files/names.ts'
import { isGone, isPathFault, lstatOrNull } from '../../base/files/paths.ts'
import type { Oid } from '../store/objects.ts'
import { readFile, sameStats, type BlobSink } from './read-file.ts'

type ReadOutcome = Awaited<ReturnType<typeof readFile>>
type ReadFile = Exclude<ReadOutcome, string>

/** What follows the database's name in the name of one of its files. */
export type MemberSuffix = '' | (typeof COMPANION_SUFFIXES)[number]

/** The files that make up one state of a database. A companion that is not listed is no part of that state. */
export type DatabaseOutcome = ReadonlyMap<MemberSuffix, ReadFile> | Exclude<ReadOutcome, ReadFile>

export interface DatabaseOptions {
  /** The id of a member that has not changed since it was stored. It is then not read. */
  readonly known: (suffix: MemberSuffix, stats: Stats) => Oid | null | undefined
  /** Where a temporary copy may be made. */
  readonly scratchFolder: string
}

const MAGIC = Buffer.from('SQLite format 3\0')
const MEMBERS: readonly MemberSuffix[] = ['', ...COMPANION_SUFFIXES]
const ATTEMPTS = 5

/** Whether a file starts as a SQLite database does. */
export function isDatabase(path: string): boolean {
  try {
    const descriptor = openSync(osPath(path), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
    try {
      const start = Buffer.alloc(MAGIC.length)
      readSync(descriptor, start, 0, start.length, 0)
      return start.equals(MAGIC)
    } finally {
      closeSync(descriptor)
    }
  } catch (error) {
    if (isGone(error) || isPathFault(error)) return false
    throw error
  }
}

/** Reads a database and its companions as one committed state. */
export async function readDatabase(path: string, sink: BlobSink, { known }: DatabaseOptions): Promise<DatabaseOutcome> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = MEMBERS.map((suffix) => lstatOrNull(path + suffix))
    const members = new Map<MemberSuffix, ReadFile>()
    for (const [index, suffix] of MEMBERS.entries()) {
      const stats = before[index]
      if (!stats) continue
      const oid = known(suffix, stats)
      const outcome = oid ? { oid, stats, settled: true } : await readFile(path + suffix, sink)
      if (outcome === 'unreadable') return outcome
      if (typeof outcome !== 'string') members.set(suffix, outcome)
    }
    if (!before[0]) return 'gone'
    const held = MEMBERS.every((suffix, index) => {
      const [earlier, now] = [before[index], lstatOrNull(path + suffix)]
      return suffix === '-shm' || (earlier && now ? sameStats(earlier, now) : earlier === now)
    })
    if (held) return members
  }
  return 'changing'
}
