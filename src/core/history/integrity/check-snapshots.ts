import type { DamagedSnapshot } from '../../../shared/doctor.ts'
import { childPath } from '../../base/files/paths.ts'
import type { Pacer } from '../../base/pacer.ts'
import { GIT_MODES, readTree } from '../../content/store/git-objects.ts'
import type { ObjectDatabase } from '../../content/store/object-database.ts'
import { EMPTY_TREE, type Oid } from '../../content/store/objects.ts'
import { readSnapshot, type Snapshot } from '../../content/store/snapshot.ts'
import type { Store } from '../../content/store/store.ts'
import { originalName, PIECES_PREFIX } from '../../content/store/stored-names.ts'

const MOST_PATHS = 20

/** Finds the objects that a tree is missing. Snapshots share trees, so each tree is checked once. */
class MissingObjects {
  readonly missing = new Set<Oid>()
  readonly #objects: ObjectDatabase
  readonly #pacer: Pacer
  readonly #known = new Map<Oid, readonly string[]>()

  constructor(objects: ObjectDatabase, pacer: Pacer) {
    this.#objects = objects
    this.#pacer = pacer
  }

  lacks(oid: Oid): boolean {
    if (oid === EMPTY_TREE || this.#objects.has(oid) || this.#objects.hasLoose(oid)) return false
    this.missing.add(oid)
    return true
  }

  /** The first few paths in a tree whose objects are missing. The empty path is the tree itself. */
  async in(tree: Oid | null): Promise<readonly string[]> {
    if (tree === null) return []
    const known = this.#known.get(tree)
    if (known) return known
    if (this.#pacer.due) await this.#pacer.pause()
    const paths = this.lacks(tree) ? [''] : []
    for (const { mode, name, oid } of paths.length > 0 ? [] : readTree(this.#objects, tree)) {
      const inside = mode === GIT_MODES.tree ? await this.in(oid) : this.lacks(oid) ? [''] : []
      if (inside.length === 0) continue
      const own = originalName(name)
      if (name.startsWith(PIECES_PREFIX)) paths.push(own)
      else paths.push(...inside.map((path) => (path === '' ? own : childPath(own, path))))
    }
    this.#known.set(tree, paths.slice(0, MOST_PATHS))
    return paths.slice(0, MOST_PATHS)
  }
}

export interface SnapshotFindings {
  readonly snapshots: number
  readonly damaged: readonly (DamagedSnapshot & { readonly ref: string })[]
  /** The ids of snapshots that restore whole, but whose diff base is damaged. */
  readonly withoutBase: readonly string[]
  readonly missing: readonly Oid[]
}

/** Finds the snapshots with missing objects. Update the damage list first, so that bad copies count as missing. */
export async function checkSnapshots(store: Store, pacer: Pacer): Promise<SnapshotFindings> {
  const finder = new MissingObjects(store.objects, pacer)
  const commits = store.commits()
  const damaged: SnapshotFindings['damaged'][number][] = []
  const withoutBase: string[] = []
  const read = (commit: Oid): Snapshot | null => {
    try {
      return readSnapshot(store.objects, commit)
    } catch {
      finder.missing.add(commit)
      return null
    }
  }

  for (const [ref, commit] of commits) {
    const snapshot = read(commit)
    if (!snapshot) {
      damaged.push({ ref, id: ref.replace(/^.*\//, ''), reason: null, paths: [] })
      continue
    }
    const { metadata, tree, base, attachments } = snapshot
    const paths = await finder.in(tree.tree)
    const lacksNotes =
      (await finder.in(tree.notes)).length > 0 || Object.values(attachments).some((oid) => finder.lacks(oid))
    if (paths.length > 0 || lacksNotes)
      damaged.push({ ref, id: metadata.id, reason: metadata.reason, paths: paths.filter(Boolean) })
    else if ((await finder.in(base.tree)).length + (await finder.in(base.notes)).length > 0)
      withoutBase.push(metadata.id)
  }
  return { snapshots: commits.size, damaged, withoutBase, missing: [...finder.missing] }
}
