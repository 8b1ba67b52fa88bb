import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { Engine, LOW_LIMITS } from '../../../testing/engine.ts'
import { injectFault, intercept } from '../../../testing/faults.ts'
import { describeTree, git, manyFiles } from '../../../testing/files.ts'
import { commandOf, lacks, UNPRIVILEGED } from '../../../testing/programs.ts'

/** A real cluster in the project's `pgdata`, which listens only on a socket in the scratch folder. */
function cluster(engine: Engine) {
  const folder = engine.path('pgdata')
  // Only some of the server's programs may be linked to from the PATH.
  const programs = dirname(fs.realpathSync(commandOf('postgres', 'initdb')))
  const options = { ...UNPRIVILEGED, cwd: engine.base, env: { LC_ALL: 'C', PGHOST: engine.base } }
  const run = (name: string, ...args: string[]) =>
    execFileSync(join(programs, name), args, { ...options, encoding: 'utf8', stdio: 'pipe' }).trim()
  const sql = (query: string) => run('psql', '-U', 'dev', '-Atqc', query, 'postgres')
  const handOver = () => UNPRIVILEGED.uid && execFileSync('chown', ['-R', `${UNPRIVILEGED.uid}`, folder])
  fs.chmodSync(engine.base, 0o777)
  fs.mkdirSync(folder)
  handOver()
  run('initdb', '--no-sync', '--wal-segsize=1', '-A', 'trust', '-U', 'dev', '-D', folder)

  async function start() {
    const args = ['-D', folder, '-k', engine.base, '-c', 'listen_addresses=', '-c', 'fsync=off', '-c', 'autovacuum=off']
    const server = spawn(join(programs, 'postgres'), args, { ...options, stdio: 'ignore' })
    const exited = once(server, 'exit')
    const stop = async (signal: NodeJS.Signals = 'SIGINT') => {
      server.kill(signal)
      await exited
    }
    onTestFinished(() => stop('SIGQUIT'))
    await expect.poll(() => sql('select 1'), { timeout: 60_000 }).toBe('1')
    return stop
  }
  async function ask(query: string) {
    const stop = await start()
    const answer = sql(query)
    await stop()
    return answer
  }
  return { folder, sql, start, ask, handOver }
}

describe.skipIf(lacks('postgres'))('with a real PostgreSQL', () => {
  const ORDERS = 'select count(*) from orders'

  test('its data is restored only when named and stopped, and then whole', { timeout: 300_000 }, async () => {
    const engine = new Engine({ '.gitignore': 'pgdata/\n', 'app.js': 'v1' })
    git(engine.dir, 'init', '-q')
    const { folder, sql, start, ask, handOver } = cluster(engine)
    let stop = await start()
    sql('create table orders as select generate_series(1, 100) id; checkpoint')
    await engine.add(LOW_LIMITS)
    await engine.call('coverage.include', { path: 'pgdata' })
    const { id } = await engine.checkpoint('Good')
    await engine.set('files.include', [])
    // A second database takes the folder past the limit for ignored folders, so that it is no longer saved.
    sql('create database other')
    sql('insert into orders select generate_series(1, 5000); create table users (id int); checkpoint')
    engine.write({ 'app.js': 'v2' })

    expect(await engine.plan(id)).toMatchObject({
      preserved: [{ path: 'pgdata/', reason: expect.stringMatching(/PostgreSQL.*name this folder/) }],
      server_folders: ['pgdata'],
    })
    expect(await engine.restore(id)).toMatchObject({ restored: ['app.js'], deleted: [], kept: [] })
    expect(await engine.leftOut()).toMatchObject({ pgdata: expect.stringMatching(/max_folder_files/) })
    const refused = { restored: [], deleted: [], kept: [{ reason: expect.stringMatching(/is running.*process \d+/) }] }
    expect(await engine.restore(id, { paths: ['pgdata'] })).toMatchObject(refused)
    await stop()
    expect((await engine.plan(id)).server_folders).toEqual(['pgdata'])

    const later = describeTree(folder)
    const plan = await engine.plan(id, { paths: ['pgdata'] })
    expect(plan.warnings).toEqual([expect.stringMatching(/saved while PostgreSQL was running/)])
    expect(await engine.restore(id, { paths: ['pgdata'] })).toMatchObject({ kept: [] })
    stop = await start()
    expect(sql(ORDERS)).toBe('100')
    expect(sql("select to_regclass('users') is null, count(*) from pg_database")).toBe('t|3')
    sql('create table since (id int); checkpoint')
    await expect(engine.undo()).rejects.toMatchObject({ kind: 'refused', hint: expect.stringMatching(/is running/) })
    await stop()

    await engine.undo()
    expect(describeTree(folder)).toEqual(later)
    expect(await ask(ORDERS)).toBe('5100')

    engine.remove('pgdata')
    expect(await engine.restore(id)).toMatchObject({ kept: [] })
    expect(fs.statSync(folder).mode & 0o777).toBe(0o700)
    expect(fs.readdirSync(join(folder, 'pg_tblspc'))).toEqual([])
    handOver()
    expect(await ask(ORDERS)).toBe('100')
  })
})

const POSTGRES = { PG_VERSION: '16', 'global/pg_control': 'old', 'base/1/PG_VERSION': '16', 'base/1/100': 'old' }
const inside = (folder: string, files: Record<string, string>) =>
  Object.fromEntries(Object.entries(files).map(([path, content]) => [`${folder}/${path}`, content]))

/** A data folder in which one file has changed, one is new and one has gone since the checkpoint. */
async function changedData(markers: Record<string, string> = POSTGRES) {
  const engine = await Engine.added({ 'app.js': 'v1', ...inside('db/data', { ...markers, a: 'old', gone: 'old' }) })
  const { id } = await engine.checkpoint('Good')
  const data = () => describeTree(engine.path('db/data'))
  const saved = data()
  engine.write({ 'app.js': 'v2', 'db/data/a': 'new', 'db/data/added': 'new' })
  engine.remove('db/data/gone')
  return { engine, id, data, saved, now: data(), byName: () => engine.restore(id, { paths: ['db/data'] }) }
}

test.each([
  ['PostgreSQL', POSTGRES, { 'postmaster.pid': '1\n/var/lib/postgresql/data\n' }],
  ['MariaDB', { ibdata1: 'x', aria_log_control: 'x' }, { ibtmp1: 'x' }],
  ['MongoDB', { 'WiredTiger.wt': 'x', 'mongod.lock': '' }, { 'mongod.lock': '1\n' }],
])('%s in a container counts as running while its own file says so', async (name, markers, running) => {
  const { engine, id, data, saved, now, byName } = await changedData(markers)
  for (const paths of [[], ['db'], ['db/data/a']]) await engine.restore(id, { paths })
  expect([engine.read('app.js'), data()]).toEqual(['v1', now])

  engine.write(inside('db/data', running))
  const reason = expect.stringMatching(`${name} seems to be running`)
  expect(await byName()).toMatchObject({ restored: [], deleted: [], kept: [{ path: 'db/data/', reason }] })
  for (const file of Object.keys(running)) engine.remove(`db/data/${file}`)
  await byName()
  const { 'mongod.lock': _, ...expected } = saved
  expect(data()).toMatchObject(expected)
  expect(data()).not.toHaveProperty('added')
})

test.each([
  ['has ended', () => Number(execFileSync('sh', ['-c', 'echo $$']))],
  ...(process.platform === 'linux' ? [['is now another program', () => process.pid] as const] : []),
])('a pid file whose process %s does not hold a restore up', async (_, pid) => {
  const { engine, data, saved, byName } = await changedData()
  engine.write({ 'db/data/postmaster.pid': `${pid()}\n${engine.path('db/data')}\n` })
  await byName()
  expect(data()).toEqual(saved)
})

test('any program that writes in a data folder counts as its server', async () => {
  const { engine, data, now, byName } = await changedData({ ibdata1: 'x' })
  const descriptor = fs.openSync(engine.path('db/data/ibdata1'), 'r+')
  onTestFinished(() => fs.closeSync(descriptor))
  expect((await byName()).kept).toMatchObject([{ reason: expect.stringContaining(`process ${process.pid}`) }])
  expect(data()).toEqual(now)
})

test('a data folder that is newer than the checkpoint stays, with the folder around it', async () => {
  const engine = await Engine.added({ 'app.js': 'v1' })
  engine.write({ 'db/notes.md': 'new', ...inside('db/data', POSTGRES) })
  expect(await engine.restore('latest')).toMatchObject({ deleted: ['db/notes.md'], kept: [] })
  expect(engine.read('db/data/base/1/100')).toBe('old')
})

test('naming one file of a deleted data folder brings all of it back', async () => {
  const { engine, id, data, saved } = await changedData()
  engine.remove('db')
  await engine.restore(id, { paths: ['db/data/a'] })
  expect(data()).toEqual(saved)
})

test('a checkpoint that holds only a part of the data does not replace it', async () => {
  const engine = await Engine.added({ 'app.js': 'v1' })
  await engine.set('files.max_file_mb', 0.001)
  engine.write(inside('data', { ...POSTGRES, 'base/1/200': 'x'.repeat(5000) }))
  const { id } = await engine.checkpoint()
  engine.write({ 'data/base/1/100': 'new' })
  expect(await engine.restore(id, { paths: ['data'] })).toMatchObject({
    restored: [],
    kept: [{ path: 'data/', reason: expect.stringMatching(/does not hold all/) }],
  })
})

test('neither a revert nor a smart rollback touches it', async () => {
  const { engine, data } = await changedData()
  const bad = await engine.checkpoint('Bad')
  engine.write({ 'db/data/a': 'newer' })
  const now = data()
  const error_log = 'TypeError: no\n    at run (/ci/shop/app.js:1:1)\n'
  const { recommendation, alternatives } = await engine.call('rollback.recommend', { error_log })
  const paths = [recommendation, ...alternatives].flatMap(({ files_lost }) => files_lost.map(({ path }) => path))
  expect([...new Set(paths)]).toEqual(['app.js'])

  const request = { action: 'revert', id: bad.id }
  expect((await engine.call('restore.plan', { request })).preserved).toMatchObject([{ path: 'db/data/' }])
  expect(await engine.call('restore.apply', { request })).toMatchObject({ restored: ['app.js'], conflicts: [] })
  expect(data()).toEqual(now)
})

test('bringing back a part that was deleted brings back the whole of that moment', async () => {
  const { engine, data, now } = await changedData()
  const call = { id: 'one', command: 'rm -rf db/data/base' }
  await engine.call('guard.before', call)
  engine.remove('db/data/base')
  await engine.call('guard.after', call)
  engine.write({ 'db/data/a': 'newer', 'db/data/pg_wal/2': 'newer' })
  await engine.call('restore.apply', { request: { action: 'recover', id: 'latest' } })
  expect(data()).toEqual(now)
})

test('if one file changes at the last moment, none is replaced', async () => {
  const { engine, data, now, byName } = await changedData()
  intercept('renameSync', (_, to) => /intent|restore/.test(String(to)) && engine.write({ 'db/data/a': 'late' }))
  expect(await byName()).toMatchObject({ restored: [], deleted: [] })
  expect(engine.read('db/data/a')).toBe('late')
  expect(data()).toEqual({ ...now, a: expect.any(String) })
})

test('a failure part of the way stops the restore, and finishing it leaves no mix', async () => {
  const { engine, data, saved, byName } = await changedData({ ...POSTGRES, ...manyFiles(3, 'base/2') })
  const end = injectFault('renameSync', 'EACCES', (_, to) => String(to).endsWith('db/data/gone'))
  await expect(byName()).rejects.toThrow(/both old and new files/)
  end()
  engine.write({ 'db/data/base/2/0.txt': 'written by a server that was started meanwhile' })
  await engine.call('restore.apply', { request: { action: 'finish' } })
  expect(data()).toEqual(saved)
})
