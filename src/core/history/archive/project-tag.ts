import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { BelayError } from '../../../shared/errors.ts'
import { relativeInside } from '../../base/files/paths.ts'
import { findRepository } from '../../base/git/repository.ts'
import { Pacer } from '../../base/pacer.ts'
import type { Project } from '../../content/project/project.ts'
import { blobIdOf } from '../../content/store/blob-id.ts'
import { gitMode, readFolder, type TreeRef } from '../../content/store/folder.ts'
import { GIT_MODES, writeCommit, writeTree, type TreeItem } from '../../content/store/git-objects.ts'
import { ObjectDatabase } from '../../content/store/object-database.ts'
import type { Oid } from '../../content/store/objects.ts'
import { PackWriter } from '../../content/store/pack-writer.ts'
import { isInPieces, readStart } from '../../content/store/pieces.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import { gitRejects } from '../../content/store/stored-names.ts'

/** Each version of a larger file would swell the repository, and hosts such as GitHub refuse one. */
const LARGEST_TAGGED_BYTES = 100 * 1024 * 1024

/** Tags a commit of the checkpoint's non-ignored files in the project's own repository. HEAD, index and stash stay. */
export async function createProjectTag(project: Project, snapshot: Snapshot): Promise<Oid> {
  const { git_tag, reason, timestamp } = snapshot.metadata
  const repository = findRepository(project.path)
  if (!repository)
    throw new BelayError('not_found', 'the project is not in a git repository', 'Switch git.create_tag off.')
  const { commonFolder, workFolder } = repository
  const format = (await project.git.run(commonFolder, ['rev-parse', '--show-object-format'])).toString().trim()
  if (format !== 'sha1')
    throw new BelayError('refused', `the repository uses ${format} ids`, 'Switch git.create_tag off.')

  mkdirSync(join(commonFolder, 'objects', 'pack'), { recursive: true })
  const theirs = new ObjectDatabase(join(commonFolder, 'objects'))
  const writer = new PackWriter(theirs)
  const pacer = new Pacer()

  /** The user's repository gets a large file as one blob, never as pieces. */
  async function copyFile(oid: Oid): Promise<Oid | null> {
    const { objects } = project.store
    const inPieces = isInPieces(oid)
    if (inPieces && objects.sizeOf(oid) > LARGEST_TAGGED_BYTES) return null
    const blob = inPieces ? await blobIdOf(objects, oid, pacer) : oid
    if (writer.has(blob) || theirs.hasLoose(blob)) return blob
    if (inPieces) await writer.addLarge(objects.sizeOf(oid), readStart(objects, oid), objects.stream(oid))
    else await writer.copy(objects, oid)
    return blob
  }

  async function copyFolder(ref: TreeRef): Promise<Oid | null> {
    const items: TreeItem[] = []
    for (const [name, entry] of readFolder(project.store.objects, ref).entries) {
      if (pacer.due) await pacer.pause()
      if (gitRejects(name, entry.type === 'file') || (entry.ignored && entry.type !== 'folder')) continue
      const oid = entry.type === 'folder' ? await copyFolder(entry.ref) : await copyFile(entry.oid)
      if (oid === null) continue
      items.push({ mode: gitMode(entry), name, oid })
    }
    return items.length > 0 ? writeTree(writer, items) : null
  }

  try {
    // A package of a monorepo keeps its place, so that `git checkout TAG -- PATH` works.
    const folders = (relativeInside(workFolder, project.path) ?? '').split('/').filter(Boolean)
    const files = (await copyFolder(snapshot.tree)) ?? writeTree(writer, [])
    const tree = folders.reduceRight((oid, name) => writeTree(writer, [{ mode: GIT_MODES.tree, name, oid }]), files)
    const commit = writeCommit(writer, { tree, parent: null }, reason, timestamp)
    writer.finish()
    // The empty old value makes git refuse to move a tag of that name that is not ours.
    if ((await taggedCommit(project, commonFolder, snapshot)) !== commit) {
      await project.git.run(commonFolder, ['update-ref', `refs/tags/${git_tag}`, commit, '0'.repeat(40)])
    }
    return commit
  } finally {
    writer.dispose()
    theirs.close()
  }
}

/** Removes the tag only if it still is the one that Belay made. */
export async function removeProjectTag(project: Project, snapshot: Snapshot): Promise<void> {
  const commit = snapshot.record.project_tag
  const repository = commit === null || commit === 'wanted' ? null : findRepository(project.path)
  if (!repository || commit === null || (await taggedCommit(project, repository.commonFolder, snapshot)) !== commit)
    return
  await project.git.run(repository.commonFolder, ['update-ref', '-d', `refs/tags/${snapshot.metadata.git_tag}`, commit])
}

async function taggedCommit(project: Project, gitFolder: string, { metadata }: Snapshot): Promise<string> {
  const args = ['rev-parse', '--quiet', '--verify', `refs/tags/${metadata.git_tag}`]
  return (await project.git.run(gitFolder, args, { expectedCodes: [1] })).toString().trim()
}
