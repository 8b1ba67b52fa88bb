import { Pacer } from '../../base/pacer.ts'
import { startHash, type ObjectReader, type Oid } from './objects.ts'
import { readPieces } from './pieces.ts'

/** Hashes a file in pieces as git would hash it whole. It yields after each piece, so that a caller can pause. */
function* hashAsBlob(reader: ObjectReader, oid: Oid): Generator<void, Oid> {
  const pieces = readPieces(reader, oid)
  const hash = startHash('blob', pieces.at(-1)?.end ?? 0)
  for (const piece of pieces) {
    hash.update(reader.read(piece.oid).body)
    yield
  }
  return hash.digest('hex')
}

/** The id that git gives the content of a file in pieces. It reads all of it. */
export async function blobIdOf(reader: ObjectReader, oid: Oid, pacer = new Pacer()): Promise<Oid> {
  for (const steps = hashAsBlob(reader, oid); ;) {
    const step = steps.next()
    if (step.done) return step.value
    if (pacer.due) await pacer.pause()
  }
}

/** Like `blobIdOf`, for a caller that cannot wait. */
export function blobIdNow(reader: ObjectReader, oid: Oid): Oid {
  for (const steps = hashAsBlob(reader, oid); ;) {
    const step = steps.next()
    if (step.done) return step.value
  }
}
