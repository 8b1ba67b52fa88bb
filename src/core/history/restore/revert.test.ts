import * as fs from 'node:fs'
import { DatabaseSync } from 'node:sqlite'
import { expect, test } from 'vitest'
import type { RevertRequest } from '../../../shared/restore.ts'
import { Engine } from '../../../testing/engine.ts'
import { injectFault } from '../../../testing/faults.ts'
import { lines } from '../../../testing/files.ts'

type Rest = Omit<RevertRequest, 'action' | 'id'>
const plan = (engine: Engine, id: string, rest?: Rest) =>
  engine.call('restore.plan', { request: { action: 'revert', id, ...rest } })
const revert = (engine: Engine, id: string, rest?: Rest, token?: string) =>
  engine.call('restore.apply', { request: { action: 'revert', id, ...rest }, ...(token && { token }) })
const pathsOf = (list: readonly { path: string }[] = []) => list.map(({ path }) => path)

const TEXT = lines(20)
const edited = (...numbers: number[]) =>
  numbers.reduce((text, number) => text.replace(`line ${number}\n`, `edit ${number}\n`), TEXT)

test('a change comes out, later work and conflicts stay, and undo and redo work', async () => {
  const engine = await Engine.added({ 'a.txt': TEXT, 'clash.txt': 'one\n', 'old/gone.txt': 'gone', 'moved.txt': '1' })
  engine.write({ 'a.txt': edited(2), 'clash.txt': 'two\n', 'new/deep/x.txt': 'x', 'grown.txt': '1', 'moved.txt': '2' })
  engine.remove('old')
  const { id } = await engine.checkpoint()
  engine.write({ 'a.txt': edited(2, 15), 'clash.txt': 'three\n', 'later.txt': 'later', 'grown.txt': '2' })
  engine.remove('moved.txt')
  const before = engine.tree()

  const { token } = await plan(engine, id)
  expect(engine.tree()).toEqual(before)
  const result = await revert(engine, id, {}, token)
  expect(result).toMatchObject({ restored: ['a.txt', 'old/gone.txt'], deleted: ['new/deep/x.txt'], kept: [] })
  expect(pathsOf(result.conflicts)).toEqual(['clash.txt', 'grown.txt', 'moved.txt'])
  expect(['a.txt', 'clash.txt', 'later.txt'].map(engine.read)).toEqual([edited(15), 'three\n', 'later'])
  expect(fs.existsSync(engine.path('new'))).toBe(false)
  const reverted = engine.tree()

  // A second run finds it out already, and leaves undo where it was.
  expect(await revert(engine, id)).toMatchObject({ restored: [], deleted: [], conflicts: result.conflicts })
  await engine.undo()
  expect(engine.tree()).toEqual(before)
  await engine.undo()
  expect(engine.tree()).toEqual(reverted)
  expect(engine.fsck()).toBe('')
})

test('line endings, stray bytes, markers in the text and later permissions survive a merge', async () => {
  const bytes = (first: string, last: string) =>
    Buffer.from(`${first}\r\n\xff\xfe\r\n<<<<<<< mine\n=======\r\n${last}`, 'latin1')
  const engine = await Engine.added({ 'a.txt': bytes('caf\xe9', 'end') })
  engine.write({ 'a.txt': bytes('tea', 'end') })
  fs.chmodSync(engine.path('a.txt'), 0o744)
  const { id } = await engine.checkpoint()
  engine.write({ 'a.txt': bytes('tea', 'fin\xe9') })
  fs.chmodSync(engine.path('a.txt'), 0o700)
  expect(await revert(engine, id)).toMatchObject({ conflicts: [] })
  expect(fs.readFileSync(engine.path('a.txt'))).toEqual(bytes('caf\xe9', 'fin\xe9'))
  expect(fs.statSync(engine.path('a.txt')).mode & 0o777).toBe(0o600)
})

test.each([false, true])('links, binaries and swapped folders go back whole, or not at all (%s)', async (touched) => {
  const engine = new Engine({ 'a.bin': `\0${TEXT}`, 'was-file': 'file', 'was-folder/in.txt': 'in' })
  const link = (target: string) => {
    fs.rmSync(engine.path('link'), { force: true })
    fs.symlinkSync(target, engine.path('link'))
  }
  link('one')
  await engine.add()
  const original = engine.tree()
  for (const path of ['was-file', 'was-folder']) engine.remove(path)
  engine.write({ 'a.bin': `\0${edited(2)}`, 'was-file/in.txt': 'in', 'was-folder': 'file', 'empty/': '' })
  link('two')
  const { id } = await engine.checkpoint()
  if (touched) {
    engine.write({ 'a.bin': `\0${edited(2, 15)}`, 'was-file/later.txt': '', 'was-folder': 'later', 'empty/later': '' })
    link('three')
  }
  const latest = engine.tree()
  const { conflicts } = await revert(engine, id)
  expect(pathsOf(conflicts)).toEqual(touched ? ['a.bin', 'link', 'was-file', 'was-folder'] : [])
  expect(engine.tree()).toEqual(touched ? latest : original)
  await engine.undo()
  expect(engine.tree()).toEqual(latest)
})

test('a database is in conflict when only its WAL has later rows, and otherwise goes back with it', async () => {
  const engine = new Engine()
  const database = new DatabaseSync(engine.path('app.db'))
  database.exec('PRAGMA journal_mode = WAL; CREATE TABLE t (n); INSERT INTO t VALUES (1)')
  await engine.add()
  database.exec('INSERT INTO t VALUES (2); PRAGMA wal_checkpoint(TRUNCATE)')
  const first = await engine.checkpoint()
  database.exec('INSERT INTO t VALUES (3)')
  const second = await engine.checkpoint()
  expect(await plan(engine, first.id)).toMatchObject({ rewrite: [], revert: { conflicts: [{ path: 'app.db' }] } })
  for (const { id } of [second, first]) expect(await revert(engine, id)).toMatchObject({ conflicts: [], kept: [] })
  const reopened = new DatabaseSync(engine.path('app.db'))
  expect(reopened.prepare('SELECT n FROM t').all()).toEqual([{ n: 1 }])
  reopened.close()
  database.close()
})

test('paths that are left out, then or now, and spared paths are not changed', async () => {
  const engine = new Engine({ 'now-out.txt': '1', '.mcp.json': '1' })
  await engine.add()
  await engine.set('files.exclude', ['then-out.txt'])
  engine.write({ 'then-out.txt': 'always there' })
  await engine.checkpoint()
  await engine.set('files.exclude', [])
  engine.write({ 'now-out.txt': '2', '.mcp.json': '2' })
  const { id } = await engine.checkpoint()
  await engine.set('files.exclude', ['now-out.txt'])
  const before = engine.tree()

  expect(pathsOf((await plan(engine, id)).preserved)).toEqual(['.mcp.json', 'then-out.txt'])
  expect(await revert(engine, id)).toMatchObject({ kept: [{ path: 'now-out.txt' }], conflicts: [] })
  expect(engine.tree()).toEqual(before)
  expect(await revert(engine, id, { paths: ['.mcp.json'] })).toMatchObject({ restored: ['.mcp.json'], kept: [] })
  await expect(revert(engine, id, { paths: ['typo'] })).rejects.toMatchObject({ kind: 'not_found' })
})

test('a baseline is refused, and an autosave reaches back to the checkpoint unless told otherwise', async () => {
  const engine = await Engine.added({ 'a.txt': '1', 'b.txt': '1' })
  await expect(revert(engine, 'latest')).rejects.toThrow('would delete every file')
  engine.write({ 'a.txt': '2' })
  const first = await engine.settle()
  engine.write({ 'b.txt': '2' })
  const second = await engine.settle()
  expect(await plan(engine, second.id)).toMatchObject({ rewrite: ['a.txt', 'b.txt'], warnings: [expect.any(String)] })
  expect(await plan(engine, second.id, { from: first.id })).toMatchObject({ rewrite: ['b.txt'], warnings: [] })
  await expect(plan(engine, first.id, { from: second.id })).rejects.toThrow('is newer than')
})

test('the first work in a folder that was added empty can be reverted', async () => {
  const engine = await Engine.added()
  engine.write({ 'a.txt': '1' })
  await engine.checkpoint()
  expect(await revert(engine, 'latest')).toMatchObject({ deleted: ['a.txt'] })
})

test('a plan holds through edits elsewhere, but not through one to a file that it merges', async () => {
  const engine = await Engine.added({ 'a.txt': TEXT })
  engine.write({ 'a.txt': edited(2) })
  const { id } = await engine.checkpoint()
  const { token } = await plan(engine, id)
  engine.write({ 'other.txt': 'other' })
  expect((await plan(engine, id)).token).toBe(token)
  engine.write({ 'a.txt': edited(2, 15) })
  await expect(revert(engine, id, {}, token)).rejects.toMatchObject({ kind: 'plan_changed' })
})

test('a revert cut short twice is finished after its checkpoint is deleted and the store compacted', async () => {
  const engine = await Engine.added({ 'a.txt': TEXT, 'b.txt': TEXT, 'c/in.txt': 'in', d: 'file' })
  for (const path of ['c', 'd']) engine.remove(path)
  engine.write({ 'a.txt': edited(2), 'b.txt': edited(2), c: 'file', 'd/in.txt': 'in' })
  const { id } = await engine.checkpoint()
  engine.write({ 'a.txt': edited(2, 10), 'b.txt': edited(2, 15) })
  const before = engine.tree()
  const finish = () => engine.call('restore.apply', { request: { action: 'finish' } })
  const end = injectFault('renameSync', 'ENOSPC', (_, to) => String(to).endsWith('/b.txt'))
  await expect(revert(engine, id)).rejects.toThrow('stopped part of the way')
  await expect(finish()).rejects.toThrow('stopped part of the way')
  end()
  const deleted = engine.project.store.commits().get(`refs/tags/${id}`)
  await engine.call('checkpoints.delete', { id })
  await engine.tidy()
  expect(engine.project.store.objects.has(deleted)).toBe(false)
  await engine.close()

  expect(await finish()).toMatchObject({ kept: [] })
  expect(['a.txt', 'b.txt', 'c/in.txt', 'd'].map(engine.read)).toEqual([edited(10), edited(15), 'in', 'file'])
  expect(engine.fsck()).toBe('')
  await engine.undo()
  expect(engine.tree()).toEqual(before)
})

test("a hunk is put back from the store's bytes, and refused once the file reads otherwise", async () => {
  const original = Buffer.from(`${TEXT}caf\xe9`, 'latin1')
  const engine = await Engine.added({ 'a.txt': original })
  const hunk = {
    path: 'a.txt',
    before: { line: 20, text: 'line 19\ncaf\ufffd' },
    after: { line: 20, text: 'line 19\ntea\n' },
  }
  for (const moved of [`top\n${TEXT}tea\n`, `${TEXT}tea\nmore\n`, `${TEXT}coffee\n`]) {
    engine.write({ 'a.txt': moved })
    await expect(revert(engine, 'now', { hunk })).rejects.toThrow('has changed since this diff was shown')
    expect(engine.read('a.txt')).toBe(moved)
  }
  engine.write({ 'a.txt': `${edited(2)}tea\n` })
  await revert(engine, 'now', { hunk })
  expect(fs.readFileSync(engine.path('a.txt'))).toEqual(Buffer.from(`${edited(2)}caf\xe9`, 'latin1'))
})
