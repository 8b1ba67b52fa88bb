import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { BelayError, toReport } from '../../shared/errors.ts'
import { isoTime } from '../clock.ts'
import { replaceFile } from '../files/durable.ts'
import { lstatOrNull, unlessGone } from '../files/paths.ts'
import { repositoryAt, type Repository } from '../git/repository.ts'
import { tryLock, type HeldLock } from '../lock.ts'
import type { Project } from '../project/project.ts'
import type { StateValue } from '../state/state-database.ts'
import { findLost, hasExpired, isReplaced } from './losses.ts'
import { everyOid, FORMAT_VERSION, historyFolder, readManifest, writeManifest, type Manifest } from './manifest.ts'
import { packFolder, readShallow, removeFromPackFolder, thosePresent, writePack, writeShallow } from './packs.ts'
import { readRepository } from './read-repository.ts'
import { pathsToWatch, stampOf } from './stamp.ts'

const LARGEST_REPOSITORY_GB = 2
const MOST_PACKS = 50

interface SaveOptions {
  readonly signal?: AbortSignal
  /** Someone waits: trust no timestamps, and leave clean-up for later. */
  readonly isUrgent?: boolean
}

export const historyProblem = (project: Project): StateValue<string | null> =>
  project.state.value<string | null>('git_history_problem', null)

export async function withHistoryLock<T>(
  project: Project,
  signal: AbortSignal | undefined,
  work: (lock: HeldLock) => Promise<T>,
): Promise<T> {
  for (;;) {
    const lock = tryLock(join(project.layout.folder, 'history.lock'))
    if (lock) return work(lock).finally(lock.release)
    await sleep(10 + Math.random() * 20, undefined, { signal })
  }
}

/** What is read from a half-deleted `.git` must not replace what was saved. */
function isWhole(repository: Repository | null): boolean {
  if (!repository) return false
  return ['HEAD', 'config', 'objects', 'refs'].every((name) => existsSync(join(repository.commonFolder, name)))
}

function requireSmallEnough({ commonFolder }: Repository): void {
  const packs = packFolder(commonFolder)
  const names = unlessGone(() => readdirSync(packs)) ?? []
  const bytes = names.reduce((sum, name) => sum + (lstatOrNull(join(packs, name))?.size ?? 0), 0)
  if (bytes > LARGEST_REPOSITORY_GB * 1024 ** 3)
    throw new BelayError(
      'refused',
      `The repository is over ${LARGEST_REPOSITORY_GB} GB.`,
      'Push what you want to keep.',
    )
}

/** Made without `git init`, whose lock files would outlive a kill. */
function createStore(folder: string, objectFormat: string): void {
  for (const path of [packFolder(folder), join(folder, 'refs')]) mkdirSync(path, { recursive: true })
  const extension = objectFormat === 'sha1' ? '' : `[extensions]\n\tobjectFormat = ${objectFormat}\n`
  const core = `[core]\n\trepositoryFormatVersion = ${extension ? 1 : 0}\n\tbare = true\n`
  replaceFile(join(folder, 'config'), `${core}${extension}[belay]\n\tformatVersion = ${FORMAT_VERSION}\n`)
  replaceFile(join(folder, 'HEAD'), 'ref: refs/heads/main\n')
}

async function copyObjects(
  project: Project,
  { commonFolder: from }: Repository,
  { wanted, held, ...copy }: { wanted: string[]; held: string[]; isPartial: boolean; signal: AbortSignal | undefined },
): Promise<void> {
  const { git } = project
  const folder = historyFolder(project)
  const [ours, theirs] = [readShallow(folder), readShallow(from)]
  // A shallow clone must not cut off ancestors that are saved already.
  const saved = await thosePresent(git, folder, theirs)
  const cuts = [...ours, ...theirs.filter((oid) => !saved.has(oid))]
  writeShallow(folder, cuts)
  const known = new Set(held)
  await writePack(git, folder, { ...copy, from, held, wanted: wanted.filter((oid) => !known.has(oid)) })

  const deepened = await thosePresent(
    git,
    folder,
    ours.filter((oid) => !theirs.includes(oid)),
    from,
  )
  if (deepened.size === 0) return
  const parents: string[] = []
  for (const oid of deepened) {
    const [header = ''] = (await git.text(folder, ['cat-file', 'commit', oid])).split('\n\n')
    parents.push(...(header.match(/(?<=^parent )\w+$/gm) ?? []))
  }
  if ((await thosePresent(git, folder, parents, from)).size < new Set(parents).size) return
  await writePack(git, folder, { ...copy, from, held: [], wanted: parents })
  writeShallow(
    folder,
    cuts.filter((oid) => !deepened.has(oid)),
  )
}

/** Merges the packs, and drops whatever no kept tip reaches. */
async function repack(project: Project, saved: Manifest, signal?: AbortSignal): Promise<void> {
  const folder = historyFolder(project)
  const copy = { wanted: everyOid(saved), held: [], isPartial: saved.is_partial, signal }
  const kept = await writePack(project.git, folder, copy)
  removeFromPackFolder(folder, (name) => !kept.includes(name.replace(/\.\w+$/, '')))
}

/** Objects go first and the manifest last, so whatever it lists is whole. */
export async function saveUnderLock(project: Project, _lock: HeldLock, options: SaveOptions = {}): Promise<void> {
  const { signal, isUrgent = false } = options
  const repository = repositoryAt(project.path)
  // While `.git` is gone, nothing counts as lost and nothing expires.
  if (!repository) return
  const folder = historyFolder(project)
  const nowMs = project.clock.now()
  const stamp = createHash('sha1')
    .update(stampOf(pathsToWatch(project.path)))
    .digest('hex')
  let before = readManifest(folder)
  const cleanUp = project.state.value('git_history_needs_repack', false)
  const hasExpiredTips = before?.lost.some((tip) => hasExpired(tip, nowMs)) ?? false
  if (before?.stamp === stamp && !isUrgent && !hasExpiredTips && !cleanUp.get()) return

  if (everyOid(before).length === 0) requireSmallEnough(repository)
  const now = await readRepository(project.git, repository, signal)
  if (before && before.object_format !== now.object_format) {
    renameSync(folder, join(project.layout.folder, `history-${before.object_format}-${nowMs}.git`))
    before = null
  }
  if (!before || !existsSync(packFolder(folder))) createStore(folder, now.object_format)
  removeFromPackFolder(folder, (name) => name.startsWith('tmp_'))

  const is_partial = now.is_partial || (before?.is_partial ?? false)
  const wanted = everyOid({ ...now, lost: [] })
  await copyObjects(project, repository, { wanted, held: everyOid(before), isPartial: is_partial, signal })
  const lost = before ? await findLost(project, repository, before, now, signal) : []
  const former = before && isReplaced(before, now) ? before.settings : []
  const saved: Manifest = {
    format_version: FORMAT_VERSION,
    saved_at: isoTime(nowMs),
    stamp,
    ...now,
    is_partial,
    former_settings: lost.some(({ cause }) => cause === 'replaced')
      ? [...former, ...(before?.former_settings ?? []).filter(([key]) => !former.some(([other]) => other === key))]
      : [],
    lost,
  }
  const packCount = readdirSync(packFolder(folder)).filter((name) => name.endsWith('.pack')).length
  if (hasExpiredTips || packCount > MOST_PACKS) cleanUp.trySet(true)
  if (!isWhole(repository)) return
  writeManifest(folder, saved)
  if (now.head) replaceFile(join(folder, 'HEAD'), `ref: ${now.head}\n`)
  if (JSON.stringify(lost) !== JSON.stringify(before?.lost ?? [])) project.journal.changed()
  if (isUrgent || !cleanUp.get()) return
  await repack(project, saved, signal)
  cleanUp.trySet(false)
}

/** Brings the saved history up to date. Returns why it could not, or null. A lasting failure is recorded once. */
export async function saveHistory(project: Project, options: SaveOptions = {}): Promise<string | null> {
  const { signal } = options
  try {
    if (!repositoryAt(project.path)) return null
    await withHistoryLock(project, signal, (lock) => saveUnderLock(project, lock, options))
    if (historyProblem(project).get() !== null) historyProblem(project).trySet(null)
    return null
  } catch (error) {
    if (signal?.aborted) return 'There was not enough time.'
    if (!repositoryAt(project.path)) return null
    const detail = toReport(error).message
    const problem = historyProblem(project)
    const isNew = problem.get() === null
    problem.trySet(detail)
    if (isNew)
      project.journal.record({
        kind: 'protection',
        level: 'warning',
        message: 'Git history is not being saved',
        detail,
      })
    return detail
  }
}
