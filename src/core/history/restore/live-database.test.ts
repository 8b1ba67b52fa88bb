import { spawnSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ScriptedAgent } from '../../../testing/agent.ts'
import { Engine } from '../../../testing/engine.ts'
import { intercept } from '../../../testing/faults.ts'
import { checkLedger, createLedger, startWriter } from '../../../testing/sqlite-writer.ts'
import { sweepLeftovers } from '../../upkeep/chores.ts'

async function withLedger(options) {
  const engine = new Engine({ '.gitignore': 'app.db*\n', 'notes.txt': 'one' })
  const path = engine.path('app.db')
  createLedger(path, options)
  await engine.add()
  const databaseFiles = () => fs.readdirSync(engine.dir).filter((name) => name.startsWith('app.db'))
  return { engine, path, databaseFiles }
}

async function commitsIn(engine, id) {
  const to = fs.mkdtempSync(join(engine.base, 'copy-'))
  await engine.restore(id, { to })
  return checkLedger(join(to, 'app.db'))
}

const losses = (engine) => engine.call('losses.list', { all: true })

test.each([
  ['wal', 20_000],
  ['delete', 2000],
])('each checkpoint of a database with 100 commits a second is a committed state: %s', async (journalMode, rows) => {
  const { engine, path } = await withLedger({ journalMode, rows })
  const writer = await startWriter(path)
  for (let round = 0; round < 3; round++) {
    const { commits } = await writer.state()
    const { id, warnings } = await engine.checkpoint()
    expect(warnings).toEqual([])
    expect(await commitsIn(engine, id)).toBeGreaterThanOrEqual(commits)
  }
  const { commits, errors } = await writer.close()
  expect([errors, checkLedger(path), await losses(engine)]).toEqual([[], commits, []])
})

test('a database that keeps changing is in the checkpoint before a deletion', async () => {
  const { engine, path } = await withLedger({ journalMode: 'delete', rows: 14_000 })
  const writer = await startWriter(path, { everyMs: null })
  for (let round = 0; round < 5; round++) {
    await writer.transfer()
    engine.advanceMinutes(0.05)
    await engine.settle()
  }
  await writer.close()
  engine.remove('')
  await engine.settle()
  await engine.restore('latest')
  expect(checkLedger(path)).toBeGreaterThan(0)
})

test('a database whose rows are all in its WAL is no loss as it turns from busy to quiet and back', async () => {
  const { engine, path } = await withLedger({ rows: 10 })
  const writer = await startWriter(path, { pragmas: 'PRAGMA wal_autocheckpoint = 0', everyMs: null })
  await writer.run('CREATE TABLE photos AS SELECT zeroblob(500000)')
  const agent = new ScriptedAgent(engine)
  const savesWal = async () => {
    await agent.run('rm -rf cache')
    return engine.saved(await engine.checkpoint()).includes('app.db-wal')
  }
  expect(await savesWal()).toBe(true)
  await writer.work()
  await expect.poll(savesWal, { timeout: 20_000 }).toBe(false)
  await writer.rest()
  expect(await savesWal()).toBe(true)
  expect([await losses(engine), engine.notices]).toEqual([[], []])
})

test('a database is left alone while it is written, and is restored once its writer has been killed', async () => {
  const { engine, path, databaseFiles } = await withLedger()
  const writer = await startWriter(path, { everyMs: 2 })
  const { id } = await engine.checkpoint()
  const saved = await commitsIn(engine, id)
  engine.write({ 'notes.txt': 'two' })

  expect((await engine.plan(id)).warnings.join()).toContain('`app.db` open')
  const { restored, kept } = await engine.restore(id)
  expect(restored).toEqual(['notes.txt'])
  expect(kept).toContainEqual({ path: 'app.db', reason: expect.stringContaining('Stop that program') })

  const { commits, errors } = await writer.rest()
  await writer.kill()
  await engine.restore(id)
  expect([errors, checkLedger(path), databaseFiles()]).toEqual([[], saved, ['app.db']])
  await engine.undo()
  expect(checkLedger(path)).toBe(commits)
})

test('a deleted database comes back without the WAL that its writer went on with', async () => {
  const { engine, path } = await withLedger()
  const writer = await startWriter(path, { everyMs: 2 })
  const { commits } = await writer.state()
  await new ScriptedAgent(engine).run('rm app.db')
  const recover = () => engine.call('restore.apply', { request: { action: 'recover', id: 'latest' } })
  await writer.run('DELETE FROM accounts WHERE id < 50')
  await writer.kill()
  expect((await recover()).kept).toEqual([])
  expect(checkLedger(path)).toBeGreaterThanOrEqual(commits)
})

test('a WAL that appears during a restore keeps its database', async () => {
  const { engine, path } = await withLedger()
  const writer = await startWriter(path, { everyMs: null, reconnects: true })
  await writer.transfer()
  const elsewhere = join(engine.base, 'app.db')
  fs.copyFileSync(path, elsewhere)
  await (await startWriter(elsewhere, { everyMs: null })).transfer()
  const [baseline] = await engine.list()
  intercept('openSync', (file) => {
    if (String(file).startsWith(engine.path('.belay-restore-')))
      fs.writeFileSync(`${path}-wal`, fs.readFileSync(`${elsewhere}-wal`))
  })
  expect(await engine.restore(baseline.id)).toMatchObject({ restored: [], kept: [{ path: 'app.db' }] })
  expect(checkLedger(path)).toBe(2)
})

test('a WAL that was saved without its database is not put beside another', async () => {
  const { engine, path, databaseFiles } = await withLedger()
  await (await startWriter(path)).kill()
  engine.remove('app.db')
  const { id } = await engine.checkpoint()
  for (const name of databaseFiles()) engine.remove(name)
  createLedger(path, { rows: 10 })
  expect(await engine.restore(id, { paths: ['app.db-wal'] })).toMatchObject({ kept: [{ path: 'app.db-wal' }] })
  expect(databaseFiles()).toEqual(['app.db'])
})

test('the temporary copy of a process that was killed is removed, and that of a living one stays', async () => {
  const engine = await Engine.added()
  const [dead, living] = [spawnSync('git', ['--version']).pid, process.pid].map((pid) =>
    fs.mkdtempSync(join(engine.project.layout.folder, `database-copy-${pid}-`)),
  )
  await sweepLeftovers(engine.project)
  expect([dead, living].map(fs.existsSync)).toEqual([false, true])
})
