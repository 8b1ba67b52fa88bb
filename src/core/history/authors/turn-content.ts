import { orNull } from '../../base/files/paths.ts'
import { Pacer } from '../../base/pacer.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { fileAt } from '../../content/store/folder.ts'
import { GIT_MODES, writeCommit, writeTree } from '../../content/store/git-objects.ts'
import { LARGE_OBJECT_BYTES, type Oid } from '../../content/store/objects.ts'
import { isInPieces } from '../../content/store/pieces.ts'
import { deleteRefs, readRef, writeRef } from '../../content/store/refs.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import { changesAfter, changesBetween, markErased, type ChangeRecord } from '../../content/turns/changes.ts'
import { mayBeWrittenByProgram, reportTurnFailure } from './attribute.ts'

// A change names its content by id. Snapshots hold that at first, and one ref holds it once they may be removed.

export const TURNS_REF = 'refs/turns/content'

/** A fixed time, so that the same content gives the same commit. */
const COMMIT_TIME = '2000-01-01T00:00:00Z'

/** The ids that a change names, apart from files in pieces and what the user has deleted. */
export function contentOfChange({ before, after, erased = [] }: ChangeRecord): Oid[] {
  return [before, after].flatMap((entry) =>
    entry && !isInPieces(entry.oid) && !erased.includes(entry.oid) ? entry.oid : [],
  )
}

export const isTurnsOwn = ({ kind }: ChangeRecord): boolean => kind === 'agent' || kind === 'shared'

/**
 * Each change whose content outlives its snapshots, with that content. Other people's changes are kept only to tell
 * them from a turn's, so not from before the first turn, and not what a running program writes.
 */
export async function* heldChanges(project: Project, pacer: Pacer): AsyncGenerator<[ChangeRecord, Oid[]]> {
  const { turns, store } = project
  const firsts = turns.prepare('SELECT root_id, min(started_ms) AS ms FROM turns GROUP BY root_id').all()
  const firstMs = new Map(firsts.map(({ root_id, ms }) => [root_id, Number(ms)]))
  const isSmall = (oid: Oid): boolean =>
    (store.objects.has(oid) || store.objects.hasLoose(oid)) && store.objects.sizeOf(oid) <= LARGE_OBJECT_BYTES
  for (const change of firsts.length > 0 ? changesAfter(turns, 0) : []) {
    if (pacer.due) await pacer.pause()
    const isAmongTurns = change.at_ms >= (firstMs.get(change.root_id) ?? Infinity) && !mayBeWrittenByProgram(change)
    if (isTurnsOwn(change) || isAmongTurns) yield [change, contentOfChange(change).filter(isSmall)]
  }
}

interface Reach {
  /** The newest change that the ref has taken into account. */
  readonly change: number
  /** The changes of the snapshots up to this one are final, and the ref holds their content. */
  readonly sequence: number
}

function reachOfRef({ store }: Project): Reach {
  const commit = readRef(store.folder, TURNS_REF)
  const text = (commit && orNull(() => store.objects.read(commit).body.toString())) ?? ''
  const [, change = 0, sequence = 0] = /up to change (\d+) and snapshot ([\d.]+)/.exec(text) ?? []
  return { change: Number(change), sequence: Number(sequence) }
}

/** A change is judged again when its call ends, and gets its content when its snapshot is filled in. */
function lastFinalSequence(project: Project): number {
  const snapshots = project.store.snapshots()
  const open = project.allRoots().flatMap((root) => root.openCommands.get())
  return Math.min(
    snapshots[0]?.record.sequence ?? 0,
    (snapshots.findLast(({ record }) => record.waiting)?.record.sequence ?? Infinity) - 1,
    ...open.flatMap(({ claim, goes_on }) => (claim && !goes_on ? claim.sequence : [])),
  )
}

/**
 * Points the ref at the content of today's changes. The caller holds the clean-up lock. It returns a function that
 * lists the content of the changes that have been saved since.
 */
export async function holdTurnContent(project: Project, signal?: AbortSignal): Promise<() => Oid[]> {
  const { turns, store } = project
  // Without its rows, the ref is all that says what the turns need.
  if (turns.problem() !== null) return () => []
  const reach = await project.writes.run(() => ({
    change: turns.exists ? Number(turns.prepare('SELECT max(n) AS n FROM changes').get()?.n) : 0,
    sequence: lastFinalSequence(project),
  }))
  store.objects.refresh()
  const held = new Set<Oid>()
  for await (const [, oids] of turns.exists ? heldChanges(project, new Pacer(signal)) : [])
    for (const oid of oids) held.add(oid)

  await project.writes.run((lock) =>
    store.write(lock, ({ objects, afterwards }) => {
      if (held.size === 0) return deleteRefs(store.folder, [TURNS_REF])
      const folders = Array.from(
        Map.groupBy(held, (oid) => oid.slice(0, 2)),
        ([name, oids]) => {
          const files = oids.map((oid) => ({ mode: GIT_MODES.file, name: oid.slice(2), oid }))
          return { mode: GIT_MODES.tree, name, oid: writeTree(objects, files) }
        },
      )
      const message = `The content of turns, up to change ${reach.change} and snapshot ${reach.sequence}`
      const commit = writeCommit(objects, { tree: writeTree(objects, folders), parent: null }, message, COMMIT_TIME)
      if (commit !== readRef(store.folder, TURNS_REF)) afterwards(() => writeRef(store.folder, TURNS_REF, commit))
    }),
  )
  return contentSince(project, reach.change)
}

/** Each call gives the content of the changes that it has not yet given, starting after this one. */
export function contentSince({ turns }: Project, afterN: number): () => Oid[] {
  let lastN = afterN
  return () => {
    const changes = turns.exists ? [...changesAfter(turns, lastN)] : []
    lastN = changes.at(-1)?.n ?? lastN
    return changes.flatMap(contentOfChange)
  }
}

/** Call it before snapshots are removed or thinned. It reads every change, so it skips what the ref already covers. */
export async function holdBeforeRemoving(
  project: Project,
  doomed: readonly Snapshot[],
  signal?: AbortSignal,
): Promise<void> {
  if (doomed.length === 0) return
  const { sequence } = reachOfRef(project)
  // A snapshot also holds the `before` of the changes in the next one of its root.
  const isCovered = ([rootId, ofRoot]: [string, Snapshot[]]): boolean => {
    const newest = ofRoot.reduce((most, { record }) => Math.max(most, record.sequence), 0)
    const next = project.store
      .snapshots()
      .findLast(({ record }) => record.root_id === rootId && record.sequence > newest)
    return Math.ceil((next?.record.sequence ?? Infinity) + 0.25) <= sequence
  }
  if (![...Map.groupBy(doomed, ({ record }) => record.root_id)].every(isCovered)) await holdTurnContent(project, signal)
}

/** When a save splits one file's change between two authors, no snapshot holds the version in between. */
export async function holdUnsavedVersions(project: Project, signal?: AbortSignal): Promise<void> {
  const { turns } = project
  if (!turns.exists || !turns.prepare('SELECT 1 FROM turns LIMIT 1').get()) return
  const split = turns.prepare(
    `SELECT 1 FROM changes AS own JOIN changes AS next ON next.n = own.n + 1
     WHERE own.n > ? AND next.sequence = own.sequence AND next.path = own.path LIMIT 1`,
  )
  if (split.get(reachOfRef(project).change)) await holdTurnContent(project, signal)
}

/** Stops holding the versions that a snapshot has and its neighbours lack, since the user is deleting it. */
export function releaseContentOf(project: Project, root: Root, doomed: Snapshot): void {
  const { turns, store } = project
  const { sequence } = doomed.record
  const previous = root.newest(({ record }) => record.sequence < sequence)
  const next = root.snapshots().findLast(({ record }) => record.sequence > sequence)
  const versionIn = (snapshot: Snapshot | undefined, path: string): Oid | undefined =>
    snapshot && orNull(() => fileAt(store.objects, snapshot.tree, path))?.oid
  try {
    if (!turns.exists) return
    const changes = changesBetween(turns, root.id, previous?.record.sequence ?? 0, next?.record.sequence)
    turns.transaction(() => {
      for (const [path, ofPath] of Map.groupBy(changes, (change) => change.path)) {
        // If the snapshot cannot be read, the rows tell which version it had.
        const isUnreadable = orNull(() => [fileAt(store.objects, doomed.tree, path)]) === null
        const own = isUnreadable
          ? ofPath.findLast((change) => change.sequence <= sequence)?.after?.oid
          : versionIn(doomed, path)
        const staying = [versionIn(previous, path), versionIn(next, path)]
        if (own === undefined || staying.includes(own)) continue
        // The version between two authors' parts of one save is nearly a copy of this one.
        const between = ofPath.flatMap(({ sequence: saved, after }, index) =>
          after && saved >= sequence && ofPath[index + 1]?.sequence === saved ? after.oid : [],
        )
        const isDoomed = (oid: Oid): boolean => oid === own || between.includes(oid)
        for (const change of ofPath) markErased(turns, change, contentOfChange(change).filter(isDoomed))
      }
    })
  } catch (error) {
    // A delete must work on a full disk.
    reportTurnFailure(project, error)
  }
}
