import { readdirSync, readlinkSync } from 'node:fs'
import { counted } from '../../shared/format.ts'
import { databaseOf, looksLikeDatabase } from '../files/databases.ts'
import { lstatOrNull } from '../files/paths.ts'
import type { Head } from '../git/repository.ts'
import { walkLeftOut } from '../store/folder.ts'
import type { ObjectReader } from '../store/objects.ts'
import type { Snapshot } from '../store/snapshot.ts'
import type { Scope } from './scope.ts'
import type { Step } from './steps.ts'

export function headWarnings({ metadata }: Snapshot, now: Head): string[] {
  if (metadata.head === null || now.commit === null) return []
  const name = (branch: string | null, commit: string): string => `\`${branch ?? commit.slice(0, 7)}\``
  if (metadata.branch !== now.branch) {
    const [then, today] = [name(metadata.branch, metadata.head), name(now.branch, now.commit)]
    return [`This was saved on ${then}, and you are now on ${today}. Only files change: you stay on ${today}.`]
  }
  if (metadata.head === now.commit) return []
  return [
    `HEAD has moved since this was saved. Only files change: your commits stay, and git will show the difference as edits.`,
  ]
}

export function databaseWarnings(destination: string, steps: readonly Step[]): string[] {
  const replaced = steps.filter((step) => 'saved' in step && step.saved).map(({ path }) => path)
  const databases = new Set(replaced.flatMap((path) => databaseOf(path) ?? (looksLikeDatabase(path) ? path : [])))
  if (databases.size === 0) return []
  const open = openFiles()
  // SQLite removes its shared-memory file when the last program closes the database.
  return [...databases]
    .filter((path) => open.has(`${destination}/${path}`) || lstatOrNull(`${destination}/${path}-shm`))
    .map(
      (path) =>
        `A program seems to have the database \`${path}\` open. Stop it first, or it will go on using the old file.`,
    )
}

/** Only Linux can tell. Elsewhere the set is empty. */
function openFiles(): Set<string> {
  const attempt = <T>(read: () => T[]): T[] => {
    try {
      return read()
    } catch {
      return []
    }
  }
  const processes = attempt(() => readdirSync('/proc')).filter((name) => /^\d+$/.test(name))
  const descriptors = processes.flatMap((pid) =>
    attempt(() => readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`)),
  )
  return new Set(descriptors.flatMap((link) => attempt(() => [readlinkSync(link)])))
}

/** Things that were there, were never saved, and are gone: the user must not count on getting them back. */
export function gapWarnings(reader: ObjectReader, target: Snapshot, destination: string, scope: Scope): string[] {
  const isAbsent = (path: string): boolean => {
    try {
      return lstatOrNull(`${destination}/${path}`) === null
    } catch {
      return false
    }
  }
  const gone = [...walkLeftOut(reader, target.tree)].filter(
    ([path, { reason }]) =>
      !['worktree', 'special'].includes(reason) &&
      !path.endsWith('__pycache__') &&
      scope.covers(path) &&
      isAbsent(path),
  )
  if (gone.length === 0) return []
  const names = gone.slice(0, 5).map(([path, { folder }]) => `\`${path}${folder ? '/' : ''}\``)
  const rest = gone.length > names.length ? ` and ${counted(gone.length - names.length, 'other')}` : ''
  return [`Left out when this was saved, so not coming back: ${names.join(', ')}${rest}.`]
}
