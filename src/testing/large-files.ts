import { randomBytes } from 'node:crypto'
import * as fs from 'node:fs'
import { dirname } from 'node:path'
import { expect } from 'vitest'

export const MB = 1024 * 1024

/** Writes bytes into a file, and waits until its times can be trusted. */
export async function writeInto(path, position, bytes = randomBytes(64)) {
  const descriptor = fs.openSync(path, 'r+')
  fs.writeSync(descriptor, bytes, 0, bytes.length, position)
  fs.closeSync(descriptor)
  await expect.poll(() => Date.now() - fs.statSync(path).ctimeMs, { interval: 10 }).toBeGreaterThan(30)
}

/** A file that is more than one save reads. It is mostly a hole, so it takes no room. */
export async function writeLargeFile(path, sizeBytes = 70 * MB) {
  fs.mkdirSync(dirname(path), { recursive: true })
  fs.writeFileSync(path, '')
  fs.truncateSync(path, sizeBytes)
  await writeInto(path, 0)
}
