import * as fs from 'node:fs'
import { basename, join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { scratchFolder } from '../../../testing/files.ts'
import { checkLedger, createLedger, startWriter } from '../../../testing/sqlite-writer.ts'
import { osPath } from '../../base/files/names.ts'
import { hashObject } from '../store/objects.ts'
import { withCommittedCopy } from './database-copy.ts'
import { readDatabase } from './read-database.ts'

/** A ledger in a folder of its own, and a sink that keeps what it is given. */
function setUp(options) {
  const base = scratchFolder()
  const [folder, scratch] = [join(base, 'project'), join(base, 'scratch')]
  fs.mkdirSync(folder)
  fs.mkdirSync(scratch)
  const path = join(folder, 'app.db')
  createLedger(path, options)
  const stored = new Map()
  const add = (body) => {
    const oid = hashObject('blob', body)
    stored.set(oid, Buffer.from(body))
    return oid
  }
  const read = ({ from = path, pause, known = () => null } = {}) =>
    readDatabase(from, { add, large: { pause } }, { known, scratchFolder: scratch })
  const commitsIn = (members) => {
    expect(members).toBeInstanceOf(Map)
    const copy = join(fs.mkdtempSync(join(base, 'copy-')), 'app.db')
    for (const [suffix, { oid }] of members) fs.writeFileSync(copy + suffix, stored.get(oid))
    return checkLedger(copy)
  }
  return { folder, scratch, path, stored, read, commitsIn }
}

const SPILLING_CHANGE = 'PRAGMA cache_size = 5; BEGIN; UPDATE accounts SET balance = 1'

test.each([
  ['a WAL', 'wal', {}],
  ['a WAL that keeps starting again', 'wal', { pragmas: 'PRAGMA wal_autocheckpoint = 20', everyMs: 1 }],
  ['a WAL in exclusive locking mode', 'wal', { pragmas: 'PRAGMA locking_mode = EXCLUSIVE' }],
  ['a WAL and a connection for each commit', 'wal', { reconnects: true }],
  ['a journal', 'delete', {}],
  ['a journal that stays', 'delete', { pragmas: 'PRAGMA journal_mode = PERSIST' }],
  ['a journal in memory', 'delete', { pragmas: 'PRAGMA journal_mode = MEMORY', timeout: 5000 }],
])('a busy database with %s is read as a recent commit, and its writer sees no error', async (_, journalMode, how) => {
  const { folder, scratch, path, read, commitsIn } = setUp({ journalMode })
  const writer = await startWriter(path, how)
  for (let round = 0; round < 2; round++) {
    const { commits } = await writer.state()
    expect(commitsIn(await read())).toBeGreaterThanOrEqual(commits)
  }
  const { commits, errors } = await writer.close()
  expect(errors).toEqual([])
  expect(fs.readdirSync(folder).filter((name) => !name.endsWith('-journal'))).toEqual(['app.db'])
  expect(checkLedger(path)).toBe(commits)
  expect(fs.readdirSync(scratch)).toEqual([])
})

test('a database that has only just come to rest is read byte for byte, and then not read again', async () => {
  const { path, stored, read } = setUp()
  await (await startWriter(path)).rest()
  const members = await read()
  expect([...members.keys()]).toEqual(['', '-wal', '-shm'])
  for (const suffix of ['', '-wal', '-shm'])
    expect(stored.get(members.get(suffix).oid).equals(fs.readFileSync(path + suffix))).toBe(true)
  expect([members.get('').settled, members.get('-wal').settled]).toEqual([true, true])

  stored.clear()
  expect((await read({ known: (suffix) => members.get(suffix).oid })).size).toBe(3)
  expect(stored.size).toBe(0)
})

test.each(['wal', 'delete'])('a long transaction is left out, running or killed: %s', async (journalMode) => {
  const { path, read, commitsIn } = setUp({ journalMode })
  const writer = await startWriter(path, { everyMs: null })
  await writer.transfer()
  await writer.run(SPILLING_CHANGE)
  expect(commitsIn(await read())).toBe(1)

  await writer.kill()
  const log = `${path}-${journalMode === 'wal' ? 'wal' : 'journal'}`
  const before = fs.readFileSync(log)
  expect(commitsIn(await read())).toBe(1)
  expect(await withCommittedCopy({ path, sizeBytes: 0, scratchFolder: scratchFolder() }, checkLedger)).toBe(1)
  expect(fs.readFileSync(log).equals(before)).toBe(true)
})

/** Keeps a file from ever being at rest, as far as its times show. */
async function whileTouched(path, work) {
  const touch = () => fs.utimesSync(osPath(path), new Date(), new Date())
  const timer = setInterval(touch, 1)
  touch()
  try {
    return await work()
  } finally {
    clearInterval(timer)
  }
}

test.skipIf(process.platform !== 'linux')('a busy database keeps its mode, whatever its name', async () => {
  const { folder, path, read, commitsIn } = setUp()
  await (await startWriter(path)).kill()
  const odd = join(folder, `-a ?#%41 'b"\n\udce9`)
  for (const suffix of ['', '-wal', '-shm']) fs.renameSync(path + suffix, osPath(odd + suffix))
  fs.chmodSync(osPath(odd), 0o440)
  const members = await whileTouched(odd, () => read({ from: odd }))
  expect(commitsIn(members)).toBeGreaterThan(0)
  expect(members.get('').stats.mode & 0o777).toBe(0o440)
})

/** A database that is larger than what can be copied before its WAL starts again, so that only a backup will do. */
async function startBackup() {
  const { folder, scratch, path: first } = setUp({ rows: 40_000 })
  const path = join(folder, 'a #%41 é.db')
  fs.renameSync(first, path)
  const pragmas = 'PRAGMA wal_autocheckpoint = 1; PRAGMA synchronous = OFF'
  const writer = await startWriter(path, { pragmas, everyMs: 1 })
  return {
    folder,
    path,
    writer,
    copied: withCommittedCopy({ path, sizeBytes: 0, scratchFolder: scratch }, checkLedger),
  }
}

test('a writer that closes during a backup loses no row, and has no file left beside it', async () => {
  const { folder, path, writer, copied } = await startBackup()
  let isOver = false
  void copied.finally(() => (isOver = true))
  // The WAL grows once a reader keeps it from starting again.
  await vi.waitUntil(() => isOver || fs.statSync(`${path}-wal`).size > 100_000, { interval: 1, timeout: 20_000 })
  const { commits, errors } = await writer.close()
  expect(await copied).toBeGreaterThan(0)
  expect(errors).toEqual([])
  expect(fs.readdirSync(folder)).toEqual([basename(path)])
  expect(checkLedger(path)).toBe(commits)
})

test('a copy stops when the sink says so, and leaves nothing behind', async () => {
  const { scratch, path, stored, read } = setUp()
  const pause = () => Promise.reject(new Error('Stop'))
  await expect(whileTouched(path, () => read({ pause }))).rejects.toThrow('Stop')
  expect([fs.readdirSync(scratch), stored.size]).toEqual([[], 0])
})

test('an encrypted or corrupt database is read as it is at rest, and not at all while it is written', async () => {
  const { path, stored, read } = setUp()
  const writer = await startWriter(path)
  await writer.kill()
  fs.writeFileSync(path, Buffer.alloc(4096, 7))
  expect(await whileTouched(`${path}-wal`, read)).toBe('changing')
  expect(stored.size).toBe(0)
  expect([...(await read()).keys()]).toEqual(['', '-wal', '-shm'])
})

test("a file that only has a companion's name beside it is read however busy", async () => {
  const { folder, read } = setUp()
  const from = join(folder, 'travel')
  for (const name of [from, `${from}-journal`]) fs.writeFileSync(name, 'Day one')
  fs.mkdirSync(`${from}-wal`)
  expect([...(await whileTouched(from, () => read({ from }))).keys()]).toEqual(['', '-journal'])
  expect(await read({ from: join(folder, 'absent') })).toBe('gone')
})
