import { orNull } from '../../base/files/paths.ts'
import { isBinary } from '../../content/diff/line-count.ts'
import { LruCache } from '../../content/store/lru-cache.ts'
import type { ObjectDatabase } from '../../content/store/object-database.ts'
import type { GitObject, Oid } from '../../content/store/objects.ts'
import { isInPieces } from '../../content/store/pieces.ts'

export const LARGEST_TEXT_BYTES = 2 * 1024 * 1024

const RECENT_BYTES = 8 * 1024 * 1024
/** An entry this small is likely a delta, whose size costs as much to find as its content. */
const SMALL_ENTRY_BYTES = 1024

/** Reads many versions of files, for one blame or one search. */
export class Texts {
  readBytes = 0
  readonly #objects: ObjectDatabase
  readonly #recent = new LruCache<GitObject>(RECENT_BYTES, ({ body }) => body.length + 200)

  constructor(objects: ObjectDatabase) {
    this.#objects = objects
  }

  /** Null for a version that is too large, or gone from the store. */
  bytes(oid: Oid): Buffer | null {
    const objects = this.#objects
    return orNull(() => {
      const storedBytes = objects.storedBytes(oid)
      if (isInPieces(oid) || (storedBytes === 0 && !objects.hasLoose(oid))) return null
      if (storedBytes > SMALL_ENTRY_BYTES && objects.sizeOf(oid) > LARGEST_TEXT_BYTES) return null
      const { body } = objects.read(oid, this.#recent)
      this.readBytes += body.length
      return body.length > LARGEST_TEXT_BYTES ? null : body
    })
  }

  /** Null also for a binary version. */
  text(oid: Oid): Buffer | null {
    const body = this.bytes(oid)
    return body && !isBinary(body) ? body : null
  }
}
