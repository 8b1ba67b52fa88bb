import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { fromBytes } from '../../base/files/names.ts'
import { absolutePath, childPath, orNull, parentPath, relativeInside } from '../../base/files/paths.ts'
import { withUnixEndings } from '../../base/files/text.ts'
import { findRepository, repositoryAt } from '../../base/git/repository.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { blobIdOf } from '../../content/store/blob-id.ts'
import { lookUp } from '../../content/store/folder.ts'
import { hashObject, type Oid } from '../../content/store/objects.ts'
import { isInPieces } from '../../content/store/pieces.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'

interface SavedFile {
  readonly path: string
  readonly oid: Oid
}

/** Where git has a file: in HEAD, in a recent commit of a nested repository (`nested_earlier`), or elsewhere. */
type PlaceInGit = 'checked_out' | 'elsewhere' | 'nested_earlier'

interface OwningRepository {
  readonly gitFolder: string
  readonly commonFolder: string
  /** Turns a path of the root into one of the repository. */
  readonly pathOf: (path: string) => string
  readonly isNested: boolean
}

/** Limits on re-reading files to compare them with git's LF or LFS form, since a save waits for this. */
const MOST_CONVERTED = 5000
const LARGEST_TEXT_BYTES = 1024 * 1024
const LARGEST_POINTER_BYTES = 1024
const MOST_NAMED = 50
const RECENT_COMMITS = 10
const INDEX = ''
const UNCOMMITTED = [INDEX, 'refs/stash', 'refs/stash^2', 'refs/stash^3']

/**
 * The files that git can bring back unchanged, by path. `snapshot` is one from when they existed. A blob counts only if
 * a commit, a stash or the index has it: after `git add` and `git reset --hard`, nothing does.
 */
export async function findInGit(
  project: Project,
  root: Root,
  snapshot: Snapshot,
  files: readonly SavedFile[],
): Promise<Map<string, PlaceInGit>> {
  const found = new Map<string, PlaceInGit>()
  const ownerOf = repositoryLookup(project, root, snapshot)
  for (const [owner, owned] of Map.groupBy(files, ({ path }) => ownerOf(parentPath(path)))) {
    // If the store cannot read a file's copy, count the file as not in git.
    if (owner) await search(project, owner, snapshot, owned, found).catch(() => undefined)
  }
  return found
}

/** Returns a lookup from a folder to its repository. It reads the saved tree, since the folder may be gone. */
function repositoryLookup(
  project: Project,
  root: Root,
  { tree }: Snapshot,
): (folder: string) => OwningRepository | null {
  const { objects } = project.store
  // A worktree that is gone has left its commits in the project's repository.
  const top = root.isMissing() ? project.path : root.path
  const own = findRepository(top)
  const prefix = own && relativeInside(own.workFolder, top)
  const known = new Map<string, OwningRepository | null>([
    ['', own && { ...own, pathOf: (path) => childPath(prefix ?? '', path), isNested: false }],
  ])

  function ownerOf(folder: string): OwningRepository | null {
    if (!known.has(folder)) known.set(folder, nestedAt(folder) ?? ownerOf(parentPath(folder)))
    return known.get(folder) ?? null
  }

  function nestedAt(folder: string): OwningRepository | null {
    const dotGit = lookUp(objects, tree, `${folder}/.git`)
    if (!dotGit) return null
    const workFolder = absolutePath(root.path, folder)
    const pointer = 'oid' in dotGit ? /^gitdir: (.+)/.exec(objects.read(dotGit.oid).body.toString())?.[1] : undefined
    const moduleFolder = pointer && resolve(workFolder, pointer)
    const repository =
      moduleFolder && existsSync(moduleFolder)
        ? { gitFolder: moduleFolder, commonFolder: moduleFolder }
        : repositoryAt(workFolder)
    return repository && { ...repository, pathOf: (path) => path.slice(folder.length + 1), isNested: true }
  }

  return (folder) => orNull(() => ownerOf(folder))
}

/** Overrides the work tree, because git refuses to start in a submodule whose folder has been deleted. */
function runGit(project: Project, { gitFolder }: OwningRepository, args: readonly string[], input = ''): string {
  try {
    return fromBytes(project.git.runNow(gitFolder, [`--work-tree=${gitFolder}`, '--literal-pathspecs', ...args], input))
  } catch {
    // The commit does not exist, or git failed. Either way, assume that git lacks the files.
    return ''
  }
}

/** The blob at each path of a commit, or of the index. For many files, one list of all is quicker than looking each up. */
function blobsIn(
  project: Project,
  owner: OwningRepository,
  commit: string,
  files: readonly SavedFile[],
): Map<string, Oid> {
  const paths = files.length <= MOST_NAMED ? files.map(({ path }) => owner.pathOf(path)) : []
  const command = commit === INDEX ? ['ls-files', '-z', '--stage'] : ['ls-tree', '-z', '-r', '--full-tree', commit]
  const rows = runGit(project, owner, [...command, '--', ...paths]).matchAll(/([0-9a-f]{40})(?: \d)?\t([^\0]*)\0/g)
  return new Map(rows.map(([, oid = '', path = '']) => [path, oid]))
}

async function search(
  project: Project,
  owner: OwningRepository,
  { metadata }: Snapshot,
  files: readonly SavedFile[],
  found: Map<string, PlaceInGit>,
): Promise<void> {
  let left = files
  let conversionsLeft = MOST_CONVERTED
  // Commits mostly share their blobs, and a comparison may read a large file.
  const compared = new Map<string, boolean>()
  const isSame = async (oid: Oid, blob: Oid): Promise<boolean> => {
    const key = `${oid} ${blob}`
    if (!compared.has(key)) compared.set(key, conversionsLeft-- > 0 && (await isConverted(project, owner, oid, blob)))
    return compared.get(key) === true
  }
  const lookIn = async (commit: string, place: PlaceInGit): Promise<void> => {
    const blobs = left.length > 0 ? blobsIn(project, owner, commit, left) : new Map<string, Oid>()
    for (const { path, oid } of left) {
      const blob = blobs.get(owner.pathOf(path))
      if (blob === oid || (blob && (await isSame(oid, blob)))) found.set(path, place)
    }
    left = left.filter(({ path }) => !found.has(path))
  }

  await lookIn('HEAD', 'checked_out')
  if (!owner.isNested && metadata.head !== null) await lookIn(metadata.head, 'elsewhere')
  if (left.length === 0) return
  // One `cat-file` rules out the files that git has never stored, which is most of the rest.
  const answers = runGit(project, owner, ['cat-file', '--batch-check'], left.map(({ oid }) => `${oid}\n`).join(''))
  const known = new Set(answers.match(/^[0-9a-f]+(?= blob )/gm))
  left = left.filter(({ oid }) => known.has(oid) || isInPieces(oid))
  if (left.length === 0) return
  const recent = runGit(project, owner, ['rev-list', '--walk-reflogs', `-${RECENT_COMMITS}`, 'HEAD'])
  for (const commit of new Set(recent.match(/\w+/g)))
    await lookIn(commit, owner.isNested ? 'nested_earlier' : 'elsewhere')
  for (const commit of UNCOMMITTED) await lookIn(commit, 'elsewhere')
}

/** Whether git's blob is this content in one piece, or with other line endings, or its pointer in LFS. */
async function isConverted(project: Project, owner: OwningRepository, oid: Oid, blob: Oid): Promise<boolean> {
  const { objects } = project.store
  const sizeBytes = objects.sizeOf(oid)
  if (sizeBytes <= LARGEST_TEXT_BYTES && hashObject('blob', withUnixEndings(objects.read(oid).body)) === blob)
    return true
  if (isInPieces(oid)) {
    const blobBytes = Number(runGit(project, owner, ['cat-file', '-s', blob]))
    if (blobBytes > LARGEST_POINTER_BYTES) return blobBytes === sizeBytes && (await blobIdOf(objects, oid)) === blob
  }
  const lfs = join(owner.commonFolder, 'lfs', 'objects')
  if (!existsSync(lfs)) return false
  const hash = createHash('sha256')
  for await (const piece of objects.stream(oid)) hash.update(piece)
  const id = hash.digest('hex')
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${id}\nsize ${sizeBytes}\n`
  return hashObject('blob', Buffer.from(pointer)) === blob && existsSync(join(lfs, id.slice(0, 2), id.slice(2, 4), id))
}
