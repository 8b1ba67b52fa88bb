import { randomBytes } from 'node:crypto'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { z } from 'zod'
import { BelayError } from '../../../shared/errors.ts'
import { listNames, osPath } from '../../base/files/names.ts'
import {
  absolutePath,
  ancestorPaths,
  childPath,
  isGitLink,
  baseName,
  lstatOrNull,
  parentPath,
  realPath,
  relativeInside,
} from '../../base/files/paths.ts'
import { removeAll } from '../../base/files/remove.ts'
import type { Pacer } from '../../base/pacer.ts'
import { tryLock } from '../../base/state/lock.ts'
import type { Project } from '../../content/project/project.ts'
import { mayBeBuilt } from '../../content/scan/generated.ts'
import { sameContent, walkLeftOut, type FileEntry } from '../../content/store/folder.ts'
import type { ObjectDatabase } from '../../content/store/object-database.ts'
import { createFile, createLink } from '../../history/restore/create-entry.ts'
import { OWNER_ALL } from '../../history/restore/writer.ts'
import type { History } from './history.ts'
import type { Job } from './jobs.ts'
import type { WantedEntry } from './rollback.ts'
import { findOversizedData } from './scratch-data.ts'
import { copyDependency, isDependency, stampDependency, toolCachesIn } from './scratch-dependencies.ts'
import { Relocation } from './scratch-environment.ts'

type Files = ReadonlyMap<string, WantedEntry>

/** Files are dated a moment back, so that a write within the same tick of the clock still shows. */
const BACKDATE_MS = 50
/** Saved build output is dated further back, so that tools that compare times build it again. */
const BUILT_BACKDATE_MS = 86_400_000

const stampOf = ({ ino, size, mode, mtimeMs, ctimeMs }: fs.Stats): string => [ino, size, mode, mtimeMs, ctimeMs].join()

/** A copy of a root, outside it, that can be turned into any state by writing only what differs. */
export class ScratchCopy {
  readonly place: Relocation
  /** The command's own temporary folder, emptied between runs with any caches in it. */
  readonly temporary: string
  /** The ignored files and folders that are too large to copy. */
  readonly oversized: readonly string[]
  readonly #oversizedFiles: ReadonlySet<string>
  readonly #objects: ObjectDatabase
  readonly #pacer: Pacer
  readonly #written = new Map<string, { readonly entry: FileEntry; readonly stamp: string }>()
  /** The stamp of each dependency folder as it was copied, or null while there is no copy. */
  readonly #dependencies = new Map<string, string | null>()

  constructor(
    { project, root, today }: History,
    folder: string,
    oversized: ReadonlyMap<string, string[]>,
    pacer: Pacer,
  ) {
    // Some tools take the project's name from its folder.
    this.place = new Relocation(root.path, join(folder, 'copy', basename(root.path)))
    this.temporary = join(folder, 'tmp')
    this.oversized = [...oversized.keys()]
    this.#oversizedFiles = new Set([...oversized.values()].flat())
    this.#objects = project.store.objects
    this.#pacer = pacer
    for (const [path, leftOut] of walkLeftOut(this.#objects, today.tree))
      if (isDependency(root.path, path, leftOut)) this.#dependencies.set(path, null)
  }

  /** Makes the copy hold exactly these files and the dependencies, whatever the last run did. */
  async resetTo(files: Files): Promise<void> {
    await removeAll(this.temporary)
    fs.mkdirSync(this.temporary)
    if (!lstatOrNull(this.place.to)?.isDirectory()) await removeAll(this.place.to)
    fs.mkdirSync(this.place.to, { recursive: true })
    const intact = new Set<string>()
    await this.#prune('', files, intact)

    for (const path of this.#dependencies.keys()) {
      if (intact.has(path) || !this.#makeParents(path, files)) continue
      await copyDependency(this.place, path, this.#pacer)
      this.#dependencies.set(path, await stampDependency(this.#at(path), this.#pacer))
    }
    for (const [path, wanted] of files) {
      if (this.#pacer.due) await this.#pacer.pause()
      if (this.#oversizedFiles.has(path)) continue
      // A worktree's link would lead git to the real repository, and a pid file `pg_ctl stop` to the real server.
      if (intact.has(path) || isGitLink(path) || baseName(path) === 'postmaster.pid' || !this.#makeParents(path, files))
        continue
      if (wanted.type !== 'folder') await this.#write(path, wanted)
      else fs.mkdirSync(osPath(this.#at(path)), { recursive: true, mode: wanted.mode | OWNER_ALL })
    }
  }

  async #prune(folder: string, files: Files, intact: Set<string>): Promise<void> {
    for (const name of listNames(this.#at(folder))) {
      if (this.#pacer.due) await this.#pacer.pause()
      const path = childPath(folder, name)
      if (await this.#isIntact(path, files.get(path))) {
        intact.add(path)
        if (files.get(path)?.type === 'folder' && !this.#dependencies.has(path)) await this.#prune(path, files, intact)
      } else {
        await removeAll(this.#at(path))
      }
    }
  }

  async #isIntact(path: string, wanted: WantedEntry | undefined): Promise<boolean> {
    const stats = lstatOrNull(this.#at(path))
    if (!stats) return false
    if (this.#dependencies.has(path)) {
      for (const cache of toolCachesIn(this.#at(path))) await removeAll(cache)
      return this.#dependencies.get(path) === (await stampDependency(this.#at(path), this.#pacer))
    }
    if (!wanted) return false
    if (wanted.type === 'folder') {
      if (stats.isDirectory()) fs.chmodSync(osPath(this.#at(path)), wanted.mode | OWNER_ALL)
      return stats.isDirectory()
    }
    const written = this.#written.get(path)
    return written !== undefined && sameContent(written.entry, wanted) && written.stamp === stampOf(stats)
  }

  /** Returns false if a file or a link is in the way. Nothing is written through a link. */
  #makeParents(path: string, files: Files): boolean {
    for (const above of ancestorPaths(path)) {
      const wanted = files.get(above)
      if (wanted && wanted.type !== 'folder') return false
      if (!wanted && lstatOrNull(this.#at(above))?.isDirectory() === false) return false
    }
    fs.mkdirSync(osPath(this.#at(parentPath(path))), { recursive: true })
    return true
  }

  async #write(path: string, entry: FileEntry): Promise<void> {
    const file = osPath(this.#at(path))
    if (entry.type === 'symlink') {
      const target = this.place.linkTarget(path, this.#objects.read(entry.oid).body.toString())
      createLink(target, this.#at(path), process.platform)
    } else {
      await createFile(this.#objects, this.#at(path), entry)
      const time = new Date(Date.now() - (mayBeBuilt(path, entry.ignored) ? BUILT_BACKDATE_MS : BACKDATE_MS))
      fs.utimesSync(file, time, time)
    }
    this.#written.set(path, { entry, stamp: stampOf(fs.lstatSync(file)) })
  }

  #at(path: string): string {
    return absolutePath(this.place.to, path)
  }
}

const PREFIX = 'belay-rollback-'

/** The scratch folder's path. It is recorded before the folder is made, so that a crash cannot orphan it. */
const recordedFolder = (project: Project) => project.state.value('rollback/scratch', z.string().nullable(), null)

async function removeRecorded(project: Project): Promise<void> {
  const recorded = recordedFolder(project)
  const folder = recorded.get()
  if (folder === null) return
  if (basename(folder).startsWith(PREFIX)) await removeAll(folder)
  recorded.set(null)
}

/** Removes the scratch copy of a search that was killed. A live search holds the lock. */
export async function sweepScratch(project: Project): Promise<void> {
  const lock = recordedFolder(project).get() === null ? null : tryLock(project.layout.verifyLock)
  try {
    if (lock) await removeRecorded(project)
  } finally {
    lock?.release()
  }
}

function chooseParent({ project, root }: History): string {
  const outside = [project.env['TMPDIR'] || tmpdir(), project.layout.folder]
    .map((folder) => realPath(folder))
    .find((folder) => [project.path, root.path].every((path) => relativeInside(path, folder) === null))
  if (outside !== undefined) return outside
  throw new BelayError('refused', 'There is no place outside the project for a scratch copy.', 'Set TMPDIR to one.')
}

/** Lends a scratch copy, under the verify command's lock: two runs of a test suite may need the same port. */
export async function withScratchCopy<T>(
  history: History,
  job: Job,
  use: (copy: ScratchCopy) => Promise<T>,
): Promise<T> {
  const { project } = history
  const folder = join(chooseParent(history), PREFIX + randomBytes(6).toString('hex'))
  const lock = await job.lock(project.layout.verifyLock, "Waiting for a task's verification to end")
  try {
    await removeRecorded(project)
    recordedFolder(project).set(folder)
    fs.mkdirSync(folder, 0o700)
    return await use(new ScratchCopy(history, folder, await findOversizedData(history, job.pacer), job.pacer))
  } finally {
    await removeRecorded(project).finally(lock.release)
  }
}
