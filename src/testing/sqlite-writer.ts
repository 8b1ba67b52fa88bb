import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { DatabaseSync } from 'node:sqlite'
import { onTestFinished } from 'vitest'

/** Makes a database of accounts that add up to 0, with about 2,200 rows to the megabyte. */
export function createLedger(path, { rows = 2000, journalMode = 'wal' } = {}) {
  const database = new DatabaseSync(path)
  database.exec(`
    PRAGMA synchronous = OFF;
    CREATE TABLE commits (count); INSERT INTO commits VALUES (0);
    CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance, filler);
    WITH RECURSIVE ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < ${rows})
      INSERT INTO accounts SELECT id, 0, printf('%400d', id) FROM ids;
    CREATE INDEX by_balance ON accounts (balance, id);
    PRAGMA journal_mode = ${journalMode}`)
  database.close()
}

/** How many commits a ledger has. Throws unless it is sound, and holds only whole transactions. */
export function checkLedger(path) {
  const database = new DatabaseSync(path)
  try {
    const value = (query) => Object.values(database.prepare(query).get())[0]
    const [integrity, sum] = [value('PRAGMA integrity_check(1)'), value('SELECT sum(balance) FROM accounts')]
    if (integrity !== 'ok' || sum !== 0)
      throw new Error(`${path} is no committed state: ${String(integrity)}; sum ${Number(sum)}`)
    return value('SELECT count FROM commits')
  } finally {
    database.close()
  }
}

const WRITER = `
const { path, pragmas, everyMs, timeout, reconnects } = JSON.parse(process.argv[1])
const { DatabaseSync } = require('node:sqlite')
const connect = () => { const opened = new DatabaseSync(path, { timeout }); opened.exec(pragmas); return opened }
let database = connect()
const rows = database.prepare('SELECT max(id) AS rows FROM accounts').get().rows
const state = { commits: database.prepare('SELECT count FROM commits').get().count, errors: [], longestMs: 0 }
const move = (amount) => 'UPDATE accounts SET balance = balance + ' + amount + ' WHERE id = ' + Math.ceil(Math.random() * rows) + ';'
function run(sql) {
  const startedMs = performance.now()
  try {
    if (!database.isOpen) database = connect()
    database.exec(sql)
    return true
  } catch (error) {
    state.errors.push(error.message)
    if (database.isOpen && database.isTransaction) database.exec('ROLLBACK')
  } finally {
    if (reconnects && database.isOpen) database.close()
    state.longestMs = Math.max(state.longestMs, performance.now() - startedMs)
  }
}
const transfer = () => {
  if (run('BEGIN; UPDATE commits SET count = count + 1;' + move(7) + move(5) + move(-12) + 'COMMIT')) state.commits++
}
if (everyMs !== null) transfer()
let timer = everyMs === null ? undefined : setInterval(transfer, everyMs)
require('node:readline').createInterface(process.stdin).on('close', () => process.exit()).on('line', (line) => {
  const { sql, does } = JSON.parse(line)
  if (sql) run(sql)
  if (does === 'transfer') transfer()
  if (['work', 'rest', 'close'].includes(does)) clearInterval(timer)
  if (does === 'work') timer = setInterval(transfer, everyMs ?? 10)
  if (does === 'close' && database.isOpen) database.close()
  console.log(JSON.stringify(state))
})
`

/**
 * Another process that moves money about in a ledger. It has no busy timeout unless one is given. Each method answers
 * with its commits, its errors and its slowest transaction so far.
 */
export async function startWriter(path, { pragmas = '', everyMs = 10, timeout = 0, reconnects = false } = {}) {
  const job = JSON.stringify({ path, pragmas, everyMs, timeout, reconnects })
  const child = spawn(process.execPath, ['--no-warnings', '-e', WRITER, job], { stdio: ['pipe', 'pipe', 'inherit'] })
  const exited = once(child, 'exit')
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]()
  const ask = async (request) => {
    child.stdin.write(`${JSON.stringify(request)}\n`)
    return JSON.parse((await answers.next()).value)
  }
  const kill = async () => {
    child.kill('SIGKILL')
    await exited
  }
  onTestFinished(kill)
  await ask({})
  return {
    state: () => ask({}),
    run: (sql) => ask({ sql }),
    transfer: () => ask({ does: 'transfer' }),
    work: () => ask({ does: 'work' }),
    /** Stops writing, and keeps the database open. */
    rest: () => ask({ does: 'rest' }),
    close: () => ask({ does: 'close' }),
    kill,
  }
}
