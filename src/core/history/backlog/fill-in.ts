import { lossStateOf } from '../../../shared/loss.ts'
import { baseName, childPath, parentPath } from '../../base/files/paths.ts'
import type { HeldLock } from '../../base/state/lock.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { changedAtMs, MEMBERS, type Copy } from '../../content/scan/read-copy.ts'
import { asFile, keyOf, readFolder, writeFolder, type TreeRef } from '../../content/store/folder.ts'
import type { PackWriter } from '../../content/store/pack-writer.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import { completeChanges } from '../authors/attribute.ts'
import { mayConcern } from '../loss/record.ts'
import { compare, factsOf } from '../save/draft.ts'
import { afterFilling, describeWaiting, withoutWaiting } from '../save/waiting.ts'

/** A waiting file whose content the backlog has stored. */
export interface ReadyFile {
  readonly path: string
  readonly ignored: boolean
  readonly copy: Copy
}

interface Filled {
  readonly ref: TreeRef
  readonly paths: readonly string[]
  readonly addedFiles: number
  readonly removedLeftOut: number
}

/**
 * Puts files into each snapshot that waits for them, and was scanned after they last changed: those are the bytes that
 * it would have read. The `awaited` snapshot takes any copy, since whoever asked for it has not yet been answered.
 */
export async function fillIn(
  project: Project,
  root: Root,
  lock: HeldLock,
  ready: readonly ReadyFile[],
  awaited?: number,
): Promise<void> {
  const snapshots = root.snapshots()
  if (ready.length === 0 || !snapshots.some(({ record }) => record.waiting)) return
  const hasFilled = await project.store.write(lock, async ({ objects, put, afterwards }) => {
    // Compaction may have dropped content that no snapshot held yet.
    const files = ready
      .filter(({ copy }) => copy.values().every(({ oid }) => objects.has(oid)))
      .map((file) => ({ ...file, changedAtMs: changedAtMs(file.copy) }))
    // A file that is lost must come back through a save, which notes that it has.
    const losses = snapshots.filter(({ metadata }) => lossStateOf(metadata, project.clock.now()) === 'open')
    const fillers = new Map<string, Filler>()
    const filledTrees = new Map<string, TreeRef>()

    for (const snapshot of snapshots.toReversed()) {
      const { waiting, sequence } = snapshot.record
      const base = filledTrees.get(keyOf(snapshot.base)) ?? snapshot.base
      if (!waiting) continue
      const earlierLosses = sequence === awaited ? [] : losses.filter(({ record }) => sequence > (record.loss?.to ?? 0))
      const fitting = files.filter((file) => sequence === awaited || file.changedAtMs < waiting.scanned_at_ms)
      if (fitting.length === 0) continue
      // Later snapshots take more files, and come after more losses, so the two counts tell the sets apart.
      const key = `${fitting.length} ${earlierLosses.length}`
      const filler = fillers.get(key) ?? new Filler(objects, withoutLost(fitting, earlierLosses))
      fillers.set(key, filler)
      const filled = filler.folder('', snapshot.tree)
      if (filled.paths.length === 0) continue
      filledTrees.set(keyOf(snapshot.tree), filled.ref)
      const amended = await amend(project, objects, { ...snapshot, base }, filled)
      put(amended)
      afterwards(() => completeChanges(project, project.store.objects, amended, filled.paths))
    }
    return filledTrees.size > 0
  })
  if (hasFilled) project.journal.changed()
}

function withoutLost(files: readonly ReadyFile[], losses: readonly Snapshot[]): readonly ReadyFile[] {
  return losses.reduce(
    (left, loss) =>
      mayConcern(
        loss,
        left.map(({ path }) => path),
      )
        ? left.filter(({ path }) => !mayConcern(loss, [path]))
        : left,
    files,
  )
}

async function amend(project: Project, objects: PackWriter, snapshot: Snapshot, filled: Filled): Promise<Snapshot> {
  const { metadata, record } = snapshot
  const waiting = record.waiting && afterFilling(record.waiting, filled.paths)
  const { base, changes } = await compare(project, objects, snapshot.base, filled.ref)
  return {
    ...snapshot,
    tree: filled.ref,
    base,
    metadata: {
      ...metadata,
      ...factsOf(changes),
      ...(metadata.trigger === 'baseline' && { touched: [] }),
      files_total: metadata.files_total + filled.addedFiles,
      warnings: [...withoutWaiting(metadata.warnings, record.waiting), ...describeWaiting(waiting)],
    },
    record: { ...record, waiting, left_out_total: record.left_out_total - filled.removedLeftOut },
  }
}

/** Puts one set of files into trees. Snapshots share most folders, so each is edited once. */
class Filler {
  readonly #objects: PackWriter
  readonly #filesIn: ReadonlyMap<string, readonly ReadyFile[]>
  readonly #subfoldersIn = new Map<string, Set<string>>()
  readonly #done = new Map<string, Filled>()

  constructor(objects: PackWriter, files: readonly ReadyFile[]) {
    this.#objects = objects
    this.#filesIn = Map.groupBy(files, ({ path }) => parentPath(path))
    for (const folder of this.#filesIn.keys()) {
      for (let path = folder; path !== ''; path = parentPath(path)) {
        const names = this.#subfoldersIn.get(parentPath(path)) ?? new Set<string>()
        this.#subfoldersIn.set(parentPath(path), names.add(baseName(path)))
      }
    }
  }

  folder(at: string, ref: TreeRef): Filled {
    const key = `${keyOf(ref)} ${at}`
    const filled = this.#done.get(key) ?? this.#edit(at, ref)
    this.#done.set(key, filled)
    return filled
  }

  #edit(at: string, ref: TreeRef): Filled {
    const before = readFolder(this.#objects, ref)
    const [entries, leftOut] = [new Map(before.entries), new Map(before.leftOut)]
    const own: string[] = []
    for (const { path, copy, ignored } of this.#filesIn.get(at) ?? []) {
      const name = baseName(path)
      if (leftOut.get(name)?.reason !== 'waiting' && !asFile(entries.get(name))?.stale) continue
      own.push(path)
      for (const suffix of MEMBERS) {
        const member = copy.get(suffix)
        if (leftOut.get(name + suffix)?.reason === 'waiting') leftOut.delete(name + suffix)
        if (member) entries.set(name + suffix, { type: member.type, oid: member.oid, mode: member.mode, ignored })
        else if (asFile(entries.get(name + suffix))?.stale) entries.delete(name + suffix)
      }
    }
    const parts: Omit<Filled, 'ref'>[] = [
      {
        paths: own,
        addedFiles: entries.size - before.entries.size,
        removedLeftOut: before.leftOut.size - leftOut.size,
      },
    ]
    for (const name of this.#subfoldersIn.get(at) ?? []) {
      const entry = entries.get(name)
      if (entry?.type !== 'folder') continue
      const inner = this.folder(childPath(at, name), entry.ref)
      entries.set(name, { ...entry, ref: inner.ref })
      parts.push(inner)
    }
    const paths = parts.flatMap((part) => part.paths)
    return {
      ref: paths.length > 0 ? writeFolder(this.#objects, { entries, leftOut }) : ref,
      paths,
      addedFiles: parts.reduce((sum, part) => sum + part.addedFiles, 0),
      removedLeftOut: parts.reduce((sum, part) => sum + part.removedLeftOut, 0),
    }
  }
}
