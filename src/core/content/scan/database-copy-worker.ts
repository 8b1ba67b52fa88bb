import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  fstatSync,
  openSync,
  readSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { backup, DatabaseSync } from 'node:sqlite'
import { setTimeout as sleep } from 'node:timers/promises'
import { osPath, toBytes } from '../../base/files/names.ts'
import { listOpenFiles, usersOf } from '../../base/files/open-files.ts'
import { lstatOrNull, orNull, unlessGone } from '../../base/files/paths.ts'
import { activeLog, databaseHeader, readStart, sameOrBothAbsent, type ActiveLog } from './database-files.ts'
import { isOlderThanOneTick } from './read-file.ts'

// Copies a database that is being written, and exits with 0 if the copy is a committed state. This is a process, not
// a thread, because closing any descriptor of a file drops all of a process's locks on it, and scans open these files.

const [source, copy] = JSON.parse(process.argv[2] ?? '') as [string, string]

/** How long to try without a lock. A lock holds up only a writer with no WAL, so that one gets more patience. */
const PATIENCE_MS = { wal: 300, journal: 1500, likelyToFit: 4000 }
const LOCK_WAIT_MS = 500
/** A writer is not held up for a copy that has taken longer than this. */
const LONGEST_HOLD_MS = 2000
/** A database up to this size is copied to memory first, which is quick enough to fit between two commits. */
const IN_MEMORY_BYTES = 48 * 1024 * 1024
const IDLE_MS = 50

let memory = Buffer.alloc(0)
let quickestCopyMs = Infinity

function copyFile(suffix: string): void {
  copyFileSync(osPath(source + suffix), copy + suffix, constants.COPYFILE_FICLONE)
  chmodSync(copy + suffix, 0o600)
}

function discardCopy(): void {
  for (const suffix of ['', '-wal', '-shm', '-journal']) rmSync(copy + suffix, { force: true })
}

/** Copies the database's own file, and keeps the copy if `isGood` says so straight afterwards. */
function copyDatabase(sizeBytes: number, isGood: () => boolean): boolean {
  const startedMs = performance.now()
  const isSmall = sizeBytes <= IN_MEMORY_BYTES
  if (isSmall && memory.length < sizeBytes) memory = Buffer.allocUnsafeSlow(Math.ceil(sizeBytes * 1.25))
  const content = isSmall ? readStart(source, memory.subarray(0, sizeBytes)) : null
  if (!content) copyFile('')
  quickestCopyMs = Math.min(quickestCopyMs, performance.now() - startedMs)
  if (!isGood()) return false
  if (content) writeFileSync(copy, content, { mode: 0o600 })
  return true
}

/** Copies the database and then its log, which mends each page that was written meanwhile. SQLite joins the two. */
function copyWithLog({ suffix, header }: ActiveLog): boolean {
  const before = lstatOrNull(source)
  const isSameLog = (): boolean => activeLog(source)?.header === header && lstatOrNull(source)?.ino === before?.ino
  if (!before || !copyDatabase(before.size, isSameLog)) return false
  copyFile(suffix)
  if (!isSameLog()) return false
  const database = new DatabaseSync(copy)
  database.exec('PRAGMA synchronous = OFF; PRAGMA wal_checkpoint(TRUNCATE)')
  database.close()
  return activeLog(copy) === null
}

/**
 * Copies the database between two commits. A write within one clock tick leaves the file's times as they were, so a
 * newer file is copied only if `isWriteEvident`: a write would show as a journal or in the change counter.
 */
function copyBetweenCommits(isWriteEvident: boolean): boolean {
  const [startedAtMs, before, counter] = [Date.now(), lstatOrNull(source), databaseHeader(source)?.changeCounter]
  if (!before || activeLog(source) || !(isWriteEvident || isOlderThanOneTick(before, startedAtMs))) return false
  return copyDatabase(
    before.size,
    () =>
      !activeLog(source) &&
      databaseHeader(source)?.changeCounter === counter &&
      sameOrBothAbsent(before, lstatOrNull(source)),
  )
}

/** Only reads files, so the writer cannot notice it. */
async function copyWithoutLock(usesWal: boolean): Promise<boolean> {
  const startedMs = performance.now()
  const firstCounter = databaseHeader(source)?.changeCounter
  // A writer may keep its journal in memory, and in exclusive locking mode it does not count its commits.
  let [hasJournal, counts] = [false, false]
  const patienceMs = (): number => {
    if (usesWal) return PATIENCE_MS.wal
    return hasJournal && counts && memory.length > 0 ? PATIENCE_MS.likelyToFit : PATIENCE_MS.journal
  }
  do {
    const log = activeLog(source)
    hasJournal ||= existsSync(osPath(`${source}-journal`))
    counts ||= databaseHeader(source)?.changeCounter !== firstCounter
    if (unlessGone(() => (log ? copyWithLog(log) : copyBetweenCommits(!usesWal && hasJournal && counts)))) return true
    discardCopy()
    await sleep(1)
  } while (performance.now() - startedMs < patienceMs())
  return false
}

/** A URI, since only that can hold a name that is not UTF-8, and can forbid SQLite to create the file. */
function connect(options: string): DatabaseSync {
  const escaped = toBytes(source).toString('hex').replaceAll(/../g, '%$&')
  return new DatabaseSync(`file:${escaped}?${options}`, { readOnly: options.includes('mode=ro') })
}

/** A connection in a read transaction, which can write to none of the database's files. Null if it is kept out. */
async function beginReading(usesWal: boolean): Promise<DatabaseSync | null> {
  for (const untilMs = performance.now() + LOCK_WAIT_MS; performance.now() < untilMs; await sleep(1)) {
    // With no writer there, SQLite would create a WAL.
    if (usesWal && !activeLog(source)) continue
    const database = connect('mode=ro&readonly_shm=1')
    try {
      database.exec('BEGIN; PRAGMA schema_version')
      return database
    } catch {
      database.close()
    }
  }
  return null
}

/** With no WAL, a reader keeps the writer from committing. So this copies the file, which is quicker than a backup. */
async function copyUnderLock(): Promise<boolean> {
  if (Number.isFinite(quickestCopyMs) && quickestCopyMs > LONGEST_HOLD_MS) return false
  // Never closed, since that would drop the lock.
  const [from, to] = [openSync(osPath(source), 'r'), openSync(copy, 'w', 0o600)]
  const piece = Buffer.allocUnsafeSlow(1024 * 1024)
  const database = await beginReading(false)
  if (!database) return false
  try {
    const [before, untilMs] = [fstatSync(from), performance.now() + LONGEST_HOLD_MS]
    for (let count; (count = readSync(from, piece)) > 0;) {
      writeFileSync(to, piece.subarray(0, count))
      if (performance.now() > untilMs) return false
    }
    // A writer in a virtual machine may not see the lock.
    return sameOrBothAbsent(before, lstatOrNull(source))
  } finally {
    database.close()
  }
}

/** SQLite's own backup, for a WAL that starts again sooner than the database can be copied. The writer goes on. */
async function backUp(): Promise<boolean> {
  const database = await beginReading(true)
  try {
    if (!database) return false
    const [before, header] = [lstatOrNull(source), activeLog(source)?.header]
    await backup(database, copy, { rate: 2 ** 30 })
    // Only a writer that does not see the lock can both write to the database and start its WAL again.
    return activeLog(source)?.header === header || sameOrBothAbsent(before, lstatOrNull(source))
  } finally {
    database?.close()
    await closeForWriter()
  }
}

/** A writer that closed during the backup has left its WAL to the last connection, so be that connection. */
async function closeForWriter(): Promise<void> {
  const wal = lstatOrNull(`${source}-wal`)
  for (const untilMs = performance.now() + IDLE_MS; performance.now() < untilMs; await sleep(2))
    if (!wal || !sameOrBothAbsent(wal, lstatOrNull(`${source}-wal`))) return
  // SQLite's locks alone would miss a writer in a virtual machine, and take its WAL away.
  const open = await listOpenFiles(process.platform)
  const others = usersOf([`${source}-wal`], open ?? []).get(`${source}-wal`) ?? []
  if (others.length > 0 || (!open && process.platform !== 'win32')) return
  orNull(() => {
    const database = connect('mode=rw')
    database.exec('PRAGMA schema_version')
    database.close()
  })
}

const usesWal = databaseHeader(source)?.usesWal ?? false
const isCopied = (await copyWithoutLock(usesWal)) || (await (usesWal ? backUp() : copyUnderLock()))
process.exitCode = isCopied ? 0 : 1
