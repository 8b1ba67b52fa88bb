import { isUtf8 } from 'node:buffer'
import { isBinary } from '../../content/diff/line-count.ts'
import { LruCache } from '../../content/store/lru-cache.ts'
import type { ObjectDatabase } from '../../content/store/object-database.ts'
import type { Oid } from '../../content/store/objects.ts'
import { differingParts } from './differing-parts.ts'
import type { Texts } from './texts.ts'

/** The lines that only one of two versions has, with a few around them. */
type Difference = readonly [first: string, second: string]

const REMEMBERED_CHARACTERS = 8 * 1024 * 1024
const differences = new WeakMap<ObjectDatabase, LruCache<Difference>>()

export const decoded = (body: Buffer): string => body.toString(isUtf8(body) ? 'utf8' : 'latin1')

/**
 * Counts a pattern in one version after another. The window searches as one types, so what differs between two versions
 * is remembered, and the next search reads only that.
 */
export class MatchCounter {
  /** Null stands for no file. A version that could not be read is absent. */
  readonly counts = new Map<Oid | null, number>([[null, 0]])
  readonly #objects: ObjectDatabase
  readonly #texts: Texts
  readonly #pattern: RegExp
  readonly #differences: LruCache<Difference>
  readonly #spansLines: boolean
  #lastRead: { readonly oid: Oid; readonly body: Buffer } | undefined

  constructor(objects: ObjectDatabase, texts: Texts, pattern: RegExp) {
    this.#objects = objects
    this.#texts = texts
    this.#pattern = pattern
    this.#spansLines = pattern.source.includes('\\n')
    this.#differences =
      differences.get(objects) ??
      new LruCache<Difference>(REMEMBERED_CHARACTERS, ([first, second]) => first.length + second.length + 200)
    differences.set(objects, this.#differences)
  }

  /** `neighbour` is another version of the same file, which has been counted. */
  count(oid: Oid, neighbour: Oid | undefined): void {
    const base = neighbour && this.counts.get(neighbour)
    const key = `${neighbour}:${oid}`
    const known = typeof base === 'number' && !this.#spansLines && this.#differences.get(key)
    if (known && this.#objects.has(oid)) {
      this.counts.set(oid, base - this.#in(known[0]) + this.#in(known[1]))
      return
    }
    const body = this.#texts.bytes(oid)
    if (!body) return
    const other = this.#lastRead?.oid === neighbour ? this.#lastRead?.body : undefined
    const isPlain = !isBinary(body) && isUtf8(body)
    this.#lastRead = isPlain ? { oid, body } : undefined
    if (!other || !isPlain || typeof base !== 'number' || this.#spansLines) {
      this.counts.set(oid, isBinary(body) ? 0 : this.#in(decoded(body)))
      return
    }
    const parts = differingParts(other, body)
    const first = parts.map(([start, end]) => other.toString('utf8', start, end)).join('')
    const second = parts.map(([, , start, end]) => body.toString('utf8', start, end)).join('')
    // A rewrite would push out the small differences of many other versions.
    if (first.length + second.length < REMEMBERED_CHARACTERS / 100) this.#differences.add(key, [first, second])
    this.counts.set(oid, base - this.#in(first) + this.#in(second))
  }

  #in(text: string): number {
    return text.match(this.#pattern)?.length ?? 0
  }
}
