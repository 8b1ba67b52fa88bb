import type { Stats } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { COMPANION_SUFFIXES, isSharedMemoryFile } from '../../base/files/databases.ts'
import { isPathFault, lstatOrNull } from '../../base/files/paths.ts'
import type { Oid } from '../store/objects.ts'
import { withCommittedCopy } from './database-copy.ts'
import { activeLog, databaseHeader, sameOrBothAbsent } from './database-files.ts'
import { isOlderThanOneTick, readFile, type BlobSink, type ReadFailure, type ReadFile } from './read-file.ts'

/** What follows the database's name in the name of one of its files. */
export type MemberSuffix = '' | (typeof COMPANION_SUFFIXES)[number]

/** The files that make up one state of a database. A companion that is not listed is no part of that state. */
export type DatabaseOutcome = ReadonlyMap<MemberSuffix, ReadFile> | ReadFailure

export interface DatabaseOptions {
  /** The id of a member that has not changed since it was stored. It is then not read. */
  readonly known: (suffix: MemberSuffix, stats: Stats) => Oid | null | undefined
  /** Where a temporary copy may be made. */
  readonly scratchFolder: string
}

type Members = ReadonlyMap<MemberSuffix, Stats>

const SUFFIXES: readonly MemberSuffix[] = ['', ...COMPANION_SUFFIXES]
/** How long to wait for a database to come to rest. It covers a command that has only just written. */
const REST_WAIT_MS = 80
const LOOK_EVERY_MS = 5

/** Whether a file starts as a SQLite database does. */
export function isDatabase(path: string): boolean {
  return databaseHeader(path) !== null
}

/**
 * Reads a database and its companions as one committed state: byte for byte if it is at rest, and else as one file
 * that also has the rows of its WAL.
 */
export async function readDatabase(path: string, sink: BlobSink, options: DatabaseOptions): Promise<DatabaseOutcome> {
  try {
    const members = membersOf(path)
    if (!members.has('')) return 'gone'
    // An encrypted database is known only by its companions.
    const isSqlite = isDatabase(path) || activeLog(path) !== null
    if (!isSqlite) return await readMembers(path, members, sink, options)
    const atRest = await waitForRest(path, members)
    const plain = atRest ? await readAtRest(path, atRest, sink, options) : 'changing'
    if (plain !== 'changing') return plain
    return isDatabase(path) ? await readBusy(path, sink, options) : 'changing'
  } catch (error) {
    if (error instanceof Unreadable) return 'unreadable'
    throw error
  }
}

class Unreadable extends Error {}
class Written extends Error {}

/** A folder or a pipe with a companion's name is no member. */
function membersOf(path: string): Members {
  const members = new Map<MemberSuffix, Stats>()
  for (const suffix of SUFFIXES) {
    try {
      const stats = lstatOrNull(path + suffix)
      if (stats?.isFile() || stats?.isSymbolicLink()) members.set(suffix, stats)
    } catch (error) {
      if (!isPathFault(error)) throw error
      // A companion's name may be too long to exist.
      if (suffix === '') throw new Unreadable()
    }
  }
  return members
}

function sameMembers(a: Members, b: Members): boolean {
  return SUFFIXES.every((suffix) => isSharedMemoryFile(suffix) || sameOrBothAbsent(a.get(suffix), b.get(suffix)))
}

/** The members, once they are old enough that any further write would show in their times. */
async function waitForRest(path: string, first: Members): Promise<Members | null> {
  const startedMs = performance.now()
  for (let members = first, sinceMs = startedMs, lookedMs = startedMs; ;) {
    // A network disk's clock may be ahead of this one, so the time for which a file was watched counts too.
    const isOld = (stats: Stats): boolean =>
      isOlderThanOneTick(stats, Math.max(Date.now(), stats.ctimeMs + lookedMs - sinceMs))
    const isAtRest = [...members].every(([suffix, stats]) => isSharedMemoryFile(suffix) || isOld(stats))
    const now = membersOf(path)
    if (!sameMembers(members, now)) [members, sinceMs] = [now, performance.now()]
    else if (isAtRest) return now
    if (lookedMs - startedMs > REST_WAIT_MS) return null
    await sleep(LOOK_EVERY_MS)
    lookedMs = performance.now()
  }
}

/** Stops at the first sign of a write, so that little of a failed copy is stored. */
async function readAtRest(
  path: string,
  members: Members,
  sink: BlobSink,
  options: DatabaseOptions,
): Promise<DatabaseOutcome> {
  const requireRest = (): void => {
    if (!sameMembers(members, membersOf(path))) throw new Written()
  }
  const { large } = sink
  const watchful: BlobSink = {
    ...sink,
    add: (body) => {
      requireRest()
      return sink.add(body)
    },
    large: large && {
      ...large,
      pause: async (readBytes) => {
        await large.pause?.(readBytes)
        requireRest()
      },
    },
  }
  try {
    const outcome = await readMembers(path, members, watchful, options)
    requireRest()
    return outcome
  } catch (error) {
    if (error instanceof Written) return 'changing'
    throw error
  }
}

async function readMembers(
  path: string,
  members: Members,
  sink: BlobSink,
  { known }: DatabaseOptions,
): Promise<DatabaseOutcome> {
  const read = new Map<MemberSuffix, ReadFile>()
  for (const [suffix, stats] of members) {
    const oid = known(suffix, stats)
    const outcome = oid ? { oid, stats, settled: true } : await readFile(path + suffix, sink)
    if (typeof outcome !== 'string') read.set(suffix, outcome)
    // SQLite makes the shared-memory file anew, and Windows lets nobody read one that is in use.
    else if (suffix === '' || (outcome !== 'gone' && !isSharedMemoryFile(suffix))) return outcome
  }
  return read.has('') ? read : 'gone'
}

async function readBusy(path: string, sink: BlobSink, { scratchFolder }: DatabaseOptions): Promise<DatabaseOutcome> {
  const members = membersOf(path)
  const live = members.get('')
  if (!live) return 'gone'
  const all = [...members.values()]
  const sizeBytes = all.reduce((sum, { size }) => sum + size, 0)
  const job = { path, sizeBytes, scratchFolder, pause: () => sink.large?.pause?.(0) }
  const copy = await withCommittedCopy(job, (file) => readFile(file, sink))
  if (copy === null || typeof copy === 'string') return membersOf(path).has('') ? 'changing' : 'gone'
  const stats = Object.assign(live, { size: copy.stats.size, mtimeMs: Math.max(...all.map(({ mtimeMs }) => mtimeMs)) })
  return new Map([['', { oid: copy.oid, stats, settled: false }]])
}
