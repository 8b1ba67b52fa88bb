import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { migrateStore, requireKnownFormat } from '../../core/content/store/format.ts'
import { readWholeBlobs } from '../../core/content/store/whole-blobs.ts'
import { toOutcome } from '../../shared/errors.ts'
import { Engine } from '../../testing/engine.ts'
import { git } from '../../testing/files.ts'
import { observeFileOperations } from '../crashes/file-operations.ts'
import { largeFile, unpackFormatOne } from './large-file-scene.ts'

const versionOf = ({ store }) => git(store, 'config', 'belay.formatVersion')
const holds = (engine, start) => fs.readFileSync(engine.path('large.bin')).equals(largeFile(start))

test('a large file that format 1 stored whole shows no change, and comes back', async () => {
  const engine = new Engine()
  const { baseline, second } = await unpackFormatOne(engine)
  expect([(await engine.settle()).id, versionOf(engine)]).toEqual([second.id, '1'])
  expect([(await engine.checkpoint()).files_changed, versionOf(engine)]).toEqual([0, '2'])

  await engine.close()
  engine.write({ 'large.bin': largeFile('three') })
  const third = await engine.checkpoint()
  expect(engine.saved(third)).toContainEqual(expect.stringMatching(/^belay~pieces~large\.bin\/\d+$/))
  expect(await engine.call('changes.patch', { from: second.id, to: third.id })).toBe(
    'diff --git a/large.bin b/large.bin\nBinary files a/large.bin and b/large.bin differ\n',
  )

  await engine.restore(baseline.id)
  expect(holds(engine, 'one')).toBe(true)
  expect(await engine.call('changes.patch', { from: baseline.id, to: (await engine.checkpoint()).id })).toBe('')
  await engine.restore(third.id)
  expect([holds(engine, 'three'), engine.fsck()]).toEqual([true, ''])
})

test.each(['lost', 'full of zeros'])('no change shows when the list of whole blobs is %s', async (state) => {
  const engine = new Engine()
  await unpackFormatOne(engine)
  await engine.checkpoint()
  const list = join(engine.store, 'whole-blobs')
  await engine.close()
  if (state === 'lost') fs.rmSync(list)
  else fs.writeFileSync(list, Buffer.alloc(98))
  engine.write({ 'large.bin': largeFile('two') })
  expect((await engine.checkpoint()).files_changed).toBe(0)
})

test('a whole blob that has gone from the store is stored again under its old id', async () => {
  const engine = new Engine()
  const { second } = await unpackFormatOne(engine)
  const oid = git(engine.store, 'rev-parse', `${second.git_tag}:large.bin`)
  await engine.checkpoint()
  const { objects } = engine.project.store
  objects.removePacks(objects.packs.filter(({ index }) => index.find(Buffer.from(oid, 'hex'))).map(({ name }) => name))
  const { git_tag } = await engine.checkpoint()
  expect(git(engine.store, 'rev-parse', `${git_tag}:large.bin`)).toBe(oid)
  expect(await objects.isSound(oid)).toBe(true)
})

test('a fault at each step of the migration leaves format 1, or format 2 with its whole list', async () => {
  const engine = new Engine()
  await unpackFormatOne(engine)
  const { store } = engine.project
  const [config, list] = ['config', 'whole-blobs'].map((name) => join(store.folder, name))
  const oldConfig = fs.readFileSync(config)
  const migrate = () => migrateStore(store.folder, store.objects.packs)
  const versionsLeft = new Set()
  for (let [position, count] = [1, Infinity]; count >= position - 1; position++) {
    fs.writeFileSync(config, oldConfig)
    fs.rmSync(list, { force: true })
    count = 0
    const fault = () => Object.assign(new Error('EIO: injected fault'), { code: 'EIO' })
    const end = observeFileOperations(() => (++count === position ? fault() : undefined))
    const outcome = await toOutcome(migrate).finally(end)
    if (!outcome.ok) versionsLeft.add(requireKnownFormat(store.folder))
    migrate()
    expect([requireKnownFormat(store.folder), readWholeBlobs(list)?.size], `step ${position}`).toEqual([2, 2])
  }
  expect([...versionsLeft]).toEqual([1, 2])
})
