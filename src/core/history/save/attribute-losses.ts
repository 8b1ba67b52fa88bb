import { databaseOf, isSharedMemoryFile } from '../../base/files/databases.ts'
import { pathsAndBelow, type PathSet } from '../../base/files/path-set.ts'
import { sumLines, type CountedChange } from '../../content/diff/changes.ts'
import { keyOf, type OpenCommand } from '../../content/project/open-command.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { isBuildProduct } from '../../content/scan/generated.ts'
import { entryAt, fileAt, type TreeRef } from '../../content/store/folder.ts'
import { EMPTY_BLOB, type ObjectReader } from '../../content/store/objects.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import { findInGit } from '../loss/in-git.ts'
import type { LossRecord, LostFileRecord } from '../loss/record.ts'
import type { Deletion } from './deletions.ts'
import { isAuthored } from './draft.ts'
import { isDeletedOrEmptied, isDerived, isMostlyRemoved, isSecretOrDatabase, serverFolderLookup } from './removals.ts'
import type { Removals, ReplacedFile } from './removals.ts'

export const MASS_LINES = 500
const REWRITTEN_FRACTION = 0.8

/** A destructive command that is running, with the paths that it names. */
interface DestructiveCommand {
  readonly command: OpenCommand
  readonly checkpoint: NonNullable<OpenCommand['checkpoint']>
  readonly named: PathSet
}

/** The part of a loss that has one cause. With no `destructive` or `earlier`, it starts a new deletion. */
export interface AttributedLoss {
  readonly destructive: DestructiveCommand | undefined
  /** The ongoing deletion that it continues. */
  readonly earlier: Deletion | undefined
  readonly lost: LossRecord
  /** Several commands were running, and a destructive one among them may have caused it. */
  readonly mayBeDestructive: boolean
}

interface SaveChanges {
  readonly reader: ObjectReader
  readonly last: Snapshot
  readonly now: TreeRef
  readonly changes: readonly CountedChange[]
  readonly deletions: readonly Deletion[]
  readonly hasSwitched: boolean
}

/** The destructive commands that are running in a root, newest first. */
export function destructiveCommands(root: Root): DestructiveCommand[] {
  return root.openCommands
    .get()
    .flatMap((command) =>
      command.checkpoint ? { command, checkpoint: command.checkpoint, named: pathsAndBelow(command.paths) } : [],
    )
    .toReversed()
}

export function netLinesRemoved(project: Project, changes: readonly CountedChange[]): number {
  const { added, removed } = sumLines(changes.filter((change) => isAuthored(project, change)))
  return removed - added
}

/** What removed a path: a running command, an ongoing deletion, or nothing known. */
type Culprit = DestructiveCommand | Deletion | undefined

const isCommand = (culprit: Culprit): culprit is DestructiveCommand => culprit !== undefined && 'checkpoint' in culprit

/** Groups the removed paths by the command or the ongoing deletion that caused them. Ordinary edits are dropped. */
export async function attributeLosses(
  project: Project,
  root: Root,
  save: SaveChanges,
  removals: Removals,
): Promise<AttributedLoss[]> {
  const blame = blameFor(root, save, removals)
  const serverFolderOf = serverFolderLookup(save.reader, save.now)
  const toRecord = (culprit: Culprit, change: ReplacedFile): LostFileRecord => {
    const { path, before, after, removed, holder } = change
    const isNamed = isCommand(culprit) && culprit.command.paths.includes(path)
    const isTargeted = isCommand(culprit) && !culprit.command.paths.includes('') && culprit.named.covers(path)
    // A running server deletes its own files as it works.
    const is_derived =
      (isDerived(change) && (!isNamed || isBuildProduct(path, before.ignored))) ||
      (!isTargeted && serverFolderOf(path) !== null)
    const file = { path, holder, oid: before.oid, left: after?.oid ?? null, lines: removed, is_derived, is_back: false }
    return before.stale ? { ...file, stale: before.stale } : file
  }

  const deleterOf = ({ path }: { path: string }) => blame.culpritOf(path, ({ checkpoint }) => !checkpoint.only_edits)
  const files = Map.groupBy(await findLostFiles(project, root, save, removals.files, blame), ([culprit]) => culprit)
  const folders = Map.groupBy(removals.empty_folders, deleterOf)
  const unsaved = Map.groupBy(removals.unsaved, deleterOf)
  return Array.from(new Set([...files.keys(), ...folders.keys(), ...unsaved.keys()]), (culprit) => ({
    destructive: isCommand(culprit) ? culprit : undefined,
    earlier: isCommand(culprit) ? blame.deletionOf(culprit) : culprit,
    mayBeDestructive: blame.mayBeDestructive,
    lost: {
      files: (files.get(culprit) ?? []).map(([, change]) => toRecord(culprit, change)),
      empty_folders: folders.get(culprit) ?? [],
      unsaved: unsaved.get(culprit) ?? [],
    },
  }))
}

/** Works out which running commands and ongoing deletions can be blamed for this save's removals. */
function blameFor(root: Root, { reader, deletions }: SaveChanges, removals: Removals) {
  const deletionOf = ({ command, checkpoint }: DestructiveCommand): Deletion | undefined =>
    deletions.find(
      ({ paths, commands, anchor }) => paths && (commands.includes(keyOf(command)) || anchor === checkpoint.sequence),
    )
  // Prefer a command that is already known to be deleting.
  const running = destructiveCommands(root).toSorted((a, b) => Number(!deletionOf(a)) - Number(!deletionOf(b)))
  const unannounced = continuedDeletion(reader, root, deletions, removals.files.filter(isDeletedOrEmptied))
  const ofEndedCommands = deletions.flatMap((deletion) =>
    deletion.paths && !running.some((one) => deletionOf(one) === deletion)
      ? { deletion, named: pathsAndBelow(deletion.paths) }
      : [],
  )

  const isUnbounded = (open: OpenCommand): boolean => open.reaches_further && !open.goes_on
  const unbounded = root.openCommands.get().filter(isUnbounded)
  // A command is blamed for paths that it did not name only if no other running command could have deleted them.
  const soleSuspect = unbounded.length === 1 ? running.find(({ command }) => isUnbounded(command)) : undefined

  function culpritOf(path: string, isAble: (command: DestructiveCommand) => boolean): Culprit {
    const able = running.filter(isAble)
    return (
      able.find(({ named }) => named.covers(path) || named.covers(databaseOf(path) ?? path)) ??
      ofEndedCommands.find(({ named }) => named.covers(path))?.deletion ??
      (unannounced?.pending === null ? unannounced : able.find((one) => one === soleSuspect)) ??
      unannounced
    )
  }
  const mayBeDestructive = !soleSuspect && unbounded.some(({ checkpoint }) => checkpoint && !checkpoint.only_edits)
  return { culpritOf, deletionOf, unannounced, mayBeDestructive, isScriptRunning: unbounded.length > 0 }
}

/** Tells the files that were lost from those that were only edited, and pairs each lost one with its culprit. */
async function findLostFiles(
  project: Project,
  root: Root,
  { reader, last, now, changes, hasSwitched }: SaveChanges,
  files: readonly ReplacedFile[],
  blame: ReturnType<typeof blameFor>,
): Promise<[Culprit, ReplacedFile][]> {
  const gone = new Set(files.filter(isDeletedOrEmptied).map(({ path }) => path))
  const edited = new Set(
    root.openCommands.get().flatMap((open) => (open.checkpoint?.only_edits === false ? [] : open.paths)),
  )
  const lost: [Culprit, ReplacedFile][] = []
  const undecided: typeof lost = []
  const edits: ReplacedFile[] = []
  for (const change of files) {
    const { path, before, after } = change
    const culprit = blame.culpritOf(
      path,
      ({ checkpoint }) =>
        !(checkpoint.spares_ignored && before.ignored) && (!checkpoint.only_edits || after?.oid === EMPTY_BLOB),
    )
    const database = databaseOf(path)
    if (database !== null && !gone.has(database) && entryAt(reader, now, database)) {
      // SQLite empties and deletes its WAL and journal itself, so they are lost only if a command targets them.
      const isTargeted =
        isCommand(culprit) && (after ? targets(culprit, database) : culprit.command.paths.includes(path))
      if (isTargeted && !isSharedMemoryFile(path) && before.oid !== EMPTY_BLOB) lost.push([culprit, change])
    } else if (gone.has(path)) lost.push([culprit, change])
    else if (edited.has(path) || isDerived(change)) edits.push(change)
    else if (isWiped(project, reader, now, change, blame.isScriptRunning)) lost.push([culprit, change])
    else if (isCommand(culprit) && (culprit.named.covers(path) || culprit.checkpoint.overwrites === 'any')) {
      if (isOverwritten(project, reader, culprit, change)) lost.push([culprit, change])
      else undecided.push([culprit, change])
    } else if (hasSwitched && before.ignored) {
      // A checkout silently replaces an ignored file that the other branch tracks.
      undecided.push([culprit, change])
    } else edits.push(change)
  }

  // If git has the new content, as after `git reset --hard`, the file was overwritten rather than edited.
  const newContent = undecided.flatMap(([, { path, after }]) => (after ? { path, oid: after.oid } : []))
  const fromGit = await findInGit(project, root, last, newContent)
  for (const [culprit, change] of undecided) if (fromGit.has(change.path)) lost.push([culprit, change])

  // Edits count as lost when they remove a mass of lines that the lost files do not explain.
  const linesGone = lost.reduce((sum, [, { removed }]) => sum + removed, 0)
  if (netLinesRemoved(project, changes) >= MASS_LINES && linesGone < MASS_LINES) {
    const shrunk = edits.filter((change) => isAuthored(project, change) && change.removed > change.added)
    const worst = shrunk.filter(isMostlyRemoved)
    const isEnough = linesGone + sumLines(worst).removed >= MASS_LINES
    for (const change of isEnough ? worst : shrunk) lost.push([blame.unannounced, change])
  }
  return lost
}

/** The latest deletion with no known command, if at least half of `gone` existed when that deletion began. */
function continuedDeletion(
  reader: ObjectReader,
  root: Root,
  deletions: readonly Deletion[],
  gone: readonly ReplacedFile[],
): Deletion | undefined {
  const unannounced = deletions.findLast(({ paths }) => paths === null)
  const start = unannounced && root.bySequence(unannounced.anchor)
  if (!start) return undefined
  const known = gone.filter(({ path }) => entryAt(reader, start.tree, path))
  return known.length * 2 >= gone.length ? unannounced : undefined
}

/** Whether a command targets a path. Naming the whole root, as `git clean` does, does not count. */
function targets({ command, checkpoint, named }: DestructiveCommand, path: string): boolean {
  return checkpoint.overwrites === 'any' || (!command.paths.includes('') && named.covers(path))
}

/** Whether a database has lost half of its size, or a secret was rewritten while a script was running. */
function isWiped(
  project: Project,
  reader: ObjectReader,
  now: TreeRef,
  change: ReplacedFile,
  isScriptRunning: boolean,
): boolean {
  const { path, before, after, binary } = change
  if (!after || !isSecretOrDatabase(path)) return false
  if (!binary) return isScriptRunning && isRewritten(project, reader, change)
  // A busy database is saved with its WAL's rows inside it, and so looks larger than it does at rest.
  const wal = fileAt(reader, now, `${path}-wal`)
  return (reader.sizeOf(after.oid) + (wal ? reader.sizeOf(wal.oid) : 0)) * 2 <= reader.sizeOf(before.oid)
}

function isRewritten(project: Project, reader: ObjectReader, { before, removed }: ReplacedFile): boolean {
  return removed > 0 && removed >= REWRITTEN_FRACTION * (project.lines.between(reader, before.oid, null)?.[1] ?? 0)
}

function isOverwritten(
  project: Project,
  reader: ObjectReader,
  destructive: DestructiveCommand,
  change: ReplacedFile,
): boolean {
  if (change.binary) return targets(destructive, change.path)
  return (
    isMostlyRemoved(change) ||
    (change.removed > 0 && isSecretOrDatabase(change.path)) ||
    isRewritten(project, reader, change)
  )
}
