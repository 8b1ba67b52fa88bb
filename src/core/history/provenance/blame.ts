import { BelayError } from '../../../shared/errors.ts'
import { formatBytes } from '../../../shared/format.ts'
import { absolutePath, orNull, readSmallFile } from '../../base/files/paths.ts'
import { BRIEF_SLICE_MS, Pacer } from '../../base/pacer.ts'
import { isBinary } from '../../content/diff/line-count.ts'
import { diffTrees, type FileChange } from '../../content/diff/tree-diff.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { EMPTY_REF, fileAt, lookUp, type FileEntry, type TreeRef } from '../../content/store/folder.ts'
import { hashObject } from '../../content/store/objects.ts'
import { withCapture } from '../save/capture.ts'
import { LineTracker, type Line } from './line-tracker.ts'
import { lineageOf, renamedFrom } from './lineage.ts'
import { LARGEST_TEXT_BYTES, Texts } from './texts.ts'
import { oidOf, type Writer } from './writer.ts'

interface Present {
  readonly entry: FileEntry
  readonly content: Buffer
  /** The file in the newest snapshot, which has another path if it has been renamed since. */
  readonly saved: Pick<FileChange, 'path' | 'before'>
}

const UNSAVED: Writer = { kind: 'outside', turn: null }

/** The lines of a file as it is now, each with who last changed it. */
export async function blameLines(
  project: Project,
  root: Root,
  path: string,
): Promise<{ readonly lines: readonly Line[]; readonly ignored: boolean }> {
  const { entry, content, saved } = await readPresent(project, root, path)
  if (isBinary(content)) throw noLines(path, 'is a binary file, or text in UTF-16')
  const pacer = new Pacer(project.stopping.signal, BRIEF_SLICE_MS)
  const [tracker, texts] = [new LineTracker(pacer), new Texts(project.store.objects)]
  const reach = async (version: FileEntry | null, writer: Writer): Promise<void> => {
    if (oidOf(version) === tracker.oid) return
    const text = version ? (version.oid === entry.oid ? content : texts.text(version.oid)) : Buffer.alloc(0)
    if (text) await tracker.advance(oidOf(version), text, writer)
  }
  // A change has its author only if the version before it is known. Otherwise it may include someone else's lines.
  const follow = async (before: FileEntry | null, after: FileEntry | null, writer: Writer): Promise<void> => {
    if (before) await reach(before, null)
    await reach(after, oidOf(before) === tracker.oid || writer?.kind === 'belay' ? writer : null)
  }
  for (const { before, after, kind, turn } of await lineageOf(project, root, saved.path, pacer)) {
    if (pacer.due) await pacer.pause()
    await follow(before, after, { kind, turn })
  }
  if (tracker.oid !== entry.oid) {
    await reach(saved.before, null)
    await follow(saved.before, entry, UNSAVED)
  }
  return { lines: tracker.lines, ignored: entry.ignored || saved.before?.ignored === true }
}

async function readPresent(project: Project, root: Root, path: string): Promise<Present> {
  const { objects } = project.store
  const newest = (): TreeRef => root.newest()?.tree ?? EMPTY_REF
  const entry = fileAt(objects, newest(), path)
  // A file that is as it was last saved needs no scan, and so waits for no save.
  const content =
    entry?.type === 'file' && orNull(() => readSmallFile(absolutePath(root.path, path), LARGEST_TEXT_BYTES))
  if (content && hashObject('blob', content) === entry.oid) return { entry, content, saved: { path, before: entry } }

  root.recheck([path])
  return withCapture(
    project,
    root,
    ({ tree }) => {
      const after = textFileAt(project, tree, path)
      const before = fileAt(objects, newest(), path)
      const deletions = before ? [] : diffTrees(objects, newest(), tree).files.filter((change) => !change.after)
      const saved = renamedFrom(project, { path, before, after }, deletions) ?? { path, before }
      return { entry: after, content: objects.read(after.oid).body, saved }
    },
    { needed: { covers: (other, { bytes }) => other === path && bytes <= LARGEST_TEXT_BYTES } },
  )
}

function noLines(path: string, why: string): BelayError {
  return new BelayError(
    'refused',
    `${path} ${why}, so Belay cannot tell who wrote its lines.`,
    '`belay log` lists its versions, with their authors.',
  )
}

function textFileAt({ store: { objects } }: Project, tree: TreeRef, path: string): FileEntry {
  const found = lookUp(objects, tree, path)
  if (!found)
    throw new BelayError(
      'not_found',
      `There is no file at ${path}.`,
      'If it was deleted, `belay log` lists its saved versions.',
    )
  const tooLarge = `is over ${formatBytes(LARGEST_TEXT_BYTES)}`
  if ('reason' in found) {
    if (found.reason === 'waiting' && !found.folder) throw noLines(path, tooLarge)
    throw new BelayError(
      'refused',
      `Belay does not save ${path}, so it cannot tell who wrote it.`,
      '`belay coverage` says why.',
    )
  }
  if (found.type === 'folder') throw new BelayError('invalid_input', `${path} is a folder.`, 'Name one file in it.')
  if (found.type === 'symlink')
    throw new BelayError('invalid_input', `${path} is a link.`, 'Name the file that it points to.')
  if (objects.sizeOf(found.oid) > LARGEST_TEXT_BYTES) throw noLines(path, tooLarge)
  if (found.stale) throw noLines(path, 'has grown too large or keeps changing')
  return found
}
