import { randomBytes } from 'node:crypto'
import { inflateSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { compressionLevel, uncompressedStream } from './compress.ts'

test.each([0, 1, 65_534, 65_535, 65_536, 131_070, 1_000_000])(
  'zlib reads an uncompressed stream of %i bytes',
  (size) => {
    for (const body of [randomBytes(size), Buffer.alloc(size, 0xff)])
      expect(inflateSync(Buffer.concat(uncompressedStream(body))).equals(body)).toBe(true)
  },
)

test('only data that looks random all the way through goes uncompressed', () => {
  const random = randomBytes(100_000)
  const halfEmpty = Buffer.concat([random, Buffer.alloc(100_000)])
  expect([random, halfEmpty, Buffer.from(random.toString('base64'))].map(compressionLevel)).toEqual([0, 1, 1])
})
