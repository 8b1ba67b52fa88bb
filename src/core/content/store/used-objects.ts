import type { Git } from '../../base/git/git.ts'
import type { Pacer } from '../../base/pacer.ts'
import { GIT_MODES, readCommit, readTree } from './git-objects.ts'
import type { Oid } from './objects.ts'
import { listsPieces } from './pieces.ts'
import type { Store } from './store.ts'

/** Stands for the name of a large file's piece. No file can have it. */
export const PIECE = '/'

/** The objects that the store's snapshots need. It only grows, so that a later update reads only what is new. */
export class UsedObjects {
  /** Each object, with a name that it goes by. Git looks for deltas among objects of the same name. */
  readonly names = new Map<Oid, string>()
  readonly #store: Store
  readonly #pacer: Pacer
  readonly #alsoUsed: () => readonly Oid[]

  constructor(store: Store, pacer: Pacer, alsoUsed: () => readonly Oid[] = () => []) {
    this.#alsoUsed = alsoUsed
    this.#store = store
    this.#pacer = pacer
  }

  has(oid: Oid): boolean {
    return this.names.has(oid)
  }

  /** Adds what the present snapshots need. */
  async update(): Promise<void> {
    for (const commit of this.#store.commits().values()) {
      for (let next: Oid | null = commit; next && !this.has(next);) {
        const { tree, parent } = readCommit(this.#store.objects, next)
        this.names.set(next, '')
        if (!this.has(tree)) await this.#addTree(tree, '')
        next = parent
      }
    }
    for (const oid of this.#alsoUsed()) if (!this.has(oid) && this.#store.objects.has(oid)) this.names.set(oid, '')
  }

  /** Adds what turns need, and the user's own branches and tags in the store. */
  async addOtherRefs(git: Git): Promise<void> {
    const exclusions = ['tags/checkpoint', 'autosaves/autosave'].map((name) => `--exclude=refs/${name}_[0-9]*`)
    const output = await git.run(this.#store.folder, [
      'rev-list',
      '--objects',
      '--no-object-names',
      ...exclusions,
      '--all',
    ])
    for (const oid of output.toString().split('\n')) if (oid !== '' && !this.has(oid)) this.names.set(oid, '')
  }

  async #addTree(tree: Oid, treeName: string): Promise<void> {
    if (this.#pacer.due) await this.#pacer.pause()
    this.names.set(tree, treeName)
    const items = readTree(this.#store.objects, tree)
    const arePieces = listsPieces(items)
    for (const { mode, name, oid } of items) {
      if (this.has(oid)) continue
      if (mode === GIT_MODES.tree) await this.#addTree(oid, name)
      else this.names.set(oid, arePieces ? PIECE : name)
    }
  }
}
