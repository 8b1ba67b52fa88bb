import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { Metadata } from '../../../shared/snapshots.ts'
import { replaceFile, toJson } from '../../base/files/durable.ts'
import { orNull, readSmallFile, unlessGone } from '../../base/files/paths.ts'
import type { Project } from '../../content/project/project.ts'
import { roomForLargeData } from '../../content/store/room.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import { changedFiles, writeTarball } from './tarball.ts'

// Each listed checkpoint has a folder with its metadata and its changed files, for people and scripts.
// Belay itself reads neither.

const LARGEST_ARCHIVED_CHANGE_BYTES = 50 * 1024 * 1024
const SMALL_CHANGE_BYTES = 1024 * 1024

const folderOf = (project: Project, { metadata }: Snapshot): string => join(project.layout.checkpoints, metadata.id)
const metadataFile = (project: Project, snapshot: Snapshot): string =>
  join(folderOf(project, snapshot), 'metadata.json')
const archiveFile = (project: Project, snapshot: Snapshot): string =>
  join(folderOf(project, snapshot), `${snapshot.metadata.id}.tar.gz`)

export function archiveOf(project: Project, snapshot: Snapshot): string | null {
  const file = archiveFile(project, snapshot)
  return existsSync(file) ? file : null
}

/**
 * `metadata.json` is written last, so its presence means that the archive was written or skipped. Its counts tell
 * whether the checkpoint has gained or lost files since.
 */
export function hasCheckpointFiles(project: Project, snapshot: Snapshot): boolean {
  const written = orNull(() => JSON.parse(readFileSync(metadataFile(project, snapshot), 'utf8')) as Partial<Metadata>)
  const { files_changed, files_total } = snapshot.metadata
  return written?.files_changed === files_changed && written.files_total === files_total
}

export async function writeArchive(project: Project, snapshot: Snapshot): Promise<void> {
  if (snapshot.metadata.trigger === 'baseline') return
  // Starting afresh clears an outdated archive, and what a crash left half-written.
  rmSync(folderOf(project, snapshot), { recursive: true, force: true })
  const { objects } = project.store
  const content = changedFiles(objects, snapshot)
  const bytes = content.reduce((sum, [, entry]) => sum + (entry.type === 'folder' ? 0 : objects.sizeOf(entry.oid)), 0)
  if (bytes > LARGEST_ARCHIVED_CHANGE_BYTES) return
  // The store has the same content, so a sizeable second copy must not take the disk's reserve.
  if (bytes > SMALL_CHANGE_BYTES && bytes > roomForLargeData(project.store)) return
  mkdirSync(folderOf(project, snapshot), { recursive: true })
  await writeTarball(archiveFile(project, snapshot), objects, snapshot, content)
}

export function writeMetadata(project: Project, snapshot: Snapshot): void {
  const text = toJson(snapshot.metadata)
  if (readSmallFile(metadataFile(project, snapshot))?.toString() === text) return
  mkdirSync(folderOf(project, snapshot), { recursive: true })
  replaceFile(metadataFile(project, snapshot), text, { durable: false })
}

export function removeUnlistedFiles(project: Project, listed: readonly Snapshot[]): void {
  const ids = new Set(listed.map(({ metadata }) => metadata.id.normalize()))
  for (const name of unlessGone(() => readdirSync(project.layout.checkpoints)) ?? []) {
    // Some disks list a stage's accents in another form than they were given.
    if (!ids.has(name.normalize())) rmSync(join(project.layout.checkpoints, name), { recursive: true, force: true })
  }
}
