import { createCipheriv } from 'node:crypto'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { Engine } from '../../../testing/engine.ts'
import { git } from '../../../testing/files.ts'
import { hashOnly, readFile, sinkInto } from '../scan/read-file.ts'
import { PackWriter } from './pack-writer.ts'
import { isInPieces, LARGEST_PIECE_BYTES, readPieces } from './pieces.ts'

const MB = 1024 * 1024
/** The same incompressible bytes in every run. */
const noise = (bytes) => createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(bytes))

async function scene(content) {
  const engine = await Engine.added({ 'a.txt': 'one' })
  const { store, layout } = engine.project
  const writer = new PackWriter(store.objects, layout.folder)
  onTestFinished(() => writer.dispose())
  const path = join(layout.folder, 'data.bin')
  fs.writeFileSync(path, content)
  const bytesOf = async (oid) => Buffer.concat(await Array.fromAsync(store.objects.stream(oid)))
  return { store, writer, path, bytesOf }
}

test('a file that is sealed part of the way through is whole, in bulk packs that git accepts', async () => {
  const content = noise(10 * MB)
  const { store, writer, path, bytesOf } = await scene(content)
  const sealing = []
  const { oid } = await readFile(path, sinkInto(writer, { pause: () => void sealing.push(writer.seal()) }))
  expect([isInPieces(oid), writer.has(oid), writer.sizeOf(oid)]).toEqual([true, true, content.length])
  await Promise.all([...sealing, writer.seal()])

  expect([store.objects.has(oid), writer.isNew(oid), writer.unsealedBytes]).toEqual([true, false, 0])
  expect(writer.addedBytes / content.length).toBeCloseTo(1, 2)
  expect((await bytesOf(oid)).equals(content)).toBe(true)
  expect((await readFile(path, hashOnly(store))).oid).toBe(oid)
  const bulk = store.objects.packs.filter(({ isBulk }) => isBulk).map(({ name }) => name)
  for (const name of bulk) git(store.folder, 'verify-pack', `objects/pack/${name}.idx`)
  store.objects.removePacks(bulk.slice(0, 1))
  expect(store.objects.has(oid)).toBe(false)
  expect(fs.readdirSync(store.objects.packFolder).filter((name) => name.endsWith('.keep'))).toHaveLength(
    bulk.length - 1,
  )
})

test('the cuts never move, since they decide the id of a file', async () => {
  const { writer, path } = await scene(Buffer.concat([noise(7 * MB), Buffer.alloc(3 * MB)]))
  const { oid } = await readFile(path, sinkInto(writer))
  const sizes = readPieces(writer, oid).map((piece) => writer.sizeOf(piece.oid))
  expect(Math.max(...sizes)).toBe(LARGEST_PIECE_BYTES)
  expect([oid, sizes.length]).toMatchInlineSnapshot(`
    [
      "4db508e61842fd2f64a80c8e2cef304f45e4853b+pieces",
      44,
    ]
  `)
})

const overwrite = (path) => fs.writeFileSync(path, 'changed', { flag: 'r+' })
const append = (path) => fs.appendFileSync(path, 'more')

test.each([
  ['appended to', [append], undefined],
  ['overwritten', [overwrite], true],
  ['overwritten and appended to', [overwrite, append], true],
])('a large file that is %s during its read', async (_, changes, torn) => {
  const content = noise(9 * MB)
  const { writer, path, bytesOf } = await scene(content)
  fs.utimesSync(path, 1, 1)
  const left = [...changes]
  const read = await readFile(path, sinkInto(writer, { pause: () => left.shift()?.(path) }))
  expect([read.settled, read.torn]).toEqual([false, torn])
  writer.finish()
  expect((await bytesOf(read.oid)).equals(content)).toBe(true)
})

test('a read that was stopped is carried on, and stores nothing twice', async () => {
  const { writer, path } = await scene(noise(10 * MB))
  let readBytes = 0
  const pause = (bytes) => {
    readBytes += bytes
    if (readBytes > 5 * MB) throw new Error('stop')
  }
  await expect(readFile(path, sinkInto(writer, { pause }))).rejects.toThrow('stop')
  await writer.seal()
  expect(writer.addedBytes).toBeGreaterThan(4 * MB)
  await readFile(path, sinkInto(writer))
  await writer.seal()
  expect(writer.addedBytes).toBeLessThan(10.1 * MB)
})
