import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Sandbox } from '../../cli/testing/sandbox.ts'
import { Engine } from '../../testing/engine.ts'
import { manyFiles, writeFiles } from '../../testing/files.ts'

const binary = (bytes) => Buffer.concat([Buffer.of(0), randomBytes(bytes)])

const filesUnder = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))

const bytesUnder = (folder) => filesUnder(folder).reduce((sum, file) => sum + fs.statSync(file).size, 0)

/** Where some text can still be read: in any file, inside an archive, or in any object of the store. */
function placesOf(text, engine, store) {
  const objects = execFileSync('git', ['--git-dir', store, 'cat-file', '--batch-all-objects', '--batch'], {
    maxBuffer: 2 ** 26,
  })
  const files = filesUnder(engine.env.BELAY_HOME).filter((file) => {
    const bytes = fs.readFileSync(file)
    return (file.endsWith('.gz') ? gunzipSync(bytes) : bytes).includes(text)
  })
  return objects.includes(text) ? [store, ...files] : files
}

test.each(['a service starts', 'a command saves'])('what interrupted packing left is swept when %s', async (when) => {
  const engine = await Engine.added({ 'a.txt': 'one' })
  const { folder } = engine.project.layout
  await engine.close()
  const leftovers = ['store.git/objects/pack', 'store.git', 'repack/pack', '.'].flatMap((place) =>
    [1, 2, 3].map((attempt) => `${place}/tmp_pack_${attempt}`),
  )
  writeFiles(folder, Object.fromEntries(leftovers.map((path) => [path, binary(100_000)])))
  for (const path of leftovers) fs.utimesSync(join(folder, path), 1000, 1000)

  if (when === 'a service starts') await new Sandbox().serve(engine.env)
  else await engine.checkpoint().then(() => engine.close())
  await expect
    .poll(() => leftovers.filter((path) => fs.existsSync(join(folder, path))), { timeout: 10_000 })
    .toEqual([])
  expect((await engine.plan('latest')).rewrite).toEqual([])
})

test('a project larger than the budget is emptied, and all of it comes back', async () => {
  const engine = await Engine.added({ 'a.txt': 'a' })
  await engine.set('retention.budget_mb', 0.1)
  await engine.set('retention.max_checkpoints', 1)
  engine.write({ ...manyFiles(25, 'data'), 'model.bin': binary(600_000) })
  const whole = engine.tree()
  const { id } = await engine.settle()
  for (const name of fs.readdirSync(engine.dir)) engine.remove(name)
  await engine.settle()
  for (let round = 0; round < 3; round++) {
    engine.advanceMinutes(7 * 60)
    engine.write({ 'scratch.bin': binary(200_000) })
    await engine.checkpoint()
    await engine.tidy()
  }
  await engine.restore(id)
  expect(engine.tree()).toEqual(whole)
})

test("what only a deleted checkpoint held is in no file of Belay's, and its room is freed", async () => {
  const secret = randomBytes(24).toString('hex')
  const engine = await Engine.added({ 'keys.txt': 'none\n' })
  engine.write({ 'keys.txt': `${secret}\n`, 'dump.bin': binary(2_000_000) })
  const { id } = await engine.checkpoint()
  await engine.call('changes.patch', { from: 'previous', to: id })
  engine.write({ 'keys.txt': 'rotated\n' })
  engine.remove('dump.bin')
  await engine.checkpoint()
  const { store } = engine
  await engine.close()
  expect(placesOf(secret, engine, store)).toEqual(expect.arrayContaining([store, expect.stringMatching(/\.tar\.gz$/)]))

  await engine.call('checkpoints.delete', { id })
  await engine.close()
  expect(placesOf(secret, engine, store)).toEqual([])
  expect(bytesUnder(engine.env.BELAY_HOME)).toBeLessThan(500_000)
})

test('with too little room to repack, clean-up writes no pack, says so, and frees the room later', async () => {
  const engine = await Engine.added({ 'a.txt': 'a' })
  // The two share a pack, so one must be copied before the other can go.
  engine.write({ 'kept.bin': binary(500_000), 'dump.bin': binary(500_000) })
  const { id } = await engine.checkpoint()
  engine.remove('dump.bin')
  await engine.checkpoint()
  const full = Object.assign(fs.statfsSync(engine.base), { bavail: 0, bfree: 0 })
  const spy = vi.spyOn(fs, 'statfsSync').mockReturnValue(full)
  const freeDisk = () => {
    spy.mockRestore()
    syncBuiltinESMExports()
  }
  onTestFinished(freeDisk)
  syncBuiltinESMExports()
  const git = vi.spyOn(engine.project.git, 'run')
  await engine.call('checkpoints.delete', { id })
  await engine.tidy()
  expect(git.mock.calls.flatMap(([, args]) => args)).not.toContain('pack-objects')
  expect(JSON.stringify(await engine.call('activity.list'))).toMatch(/room|space/)

  freeDisk()
  engine.advanceMinutes(24 * 60)
  await engine.tidy()
  expect(bytesUnder(join(engine.store, 'objects'))).toBeLessThan(600_000)
})
