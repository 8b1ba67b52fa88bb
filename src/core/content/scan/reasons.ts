import type { LeftOutReason } from '../store/folder.ts'

const SENTENCES: Readonly<Record<LeftOutReason, string>> = {
  git_data: "Git's own data",
  belay_data: "Belay's own data",
  worktree: 'A linked worktree, which has its own timeline',
  generated: 'Dependencies or build output, which can be generated again',
  large_ignored_folder: 'Ignored by git, and over the folder limits (files.max_folder_mb, files.max_folder_files)',
  large_file: 'Larger than the file size limit (files.max_file_mb)',
  special: 'A special file: a socket, a pipe or a device',
  unreadable: 'Unreadable: Belay cannot open it',
  changing: 'It kept shrinking while Belay read it',
  churning: 'It was changing all the time, so this autosave skipped it',
  waiting: 'Not saved yet: large data is saved in the background',
  thinned: 'An old version of large data, which was removed to make room',
  excluded: 'Excluded by a pattern in files.exclude',
}

/** How the warning of a snapshot that was thinned begins. */
export const THINNED_WARNING = 'Removed since, to make room:'

export function describeLeftOut(reason: LeftOutReason): string {
  return SENTENCES[reason]
}

/** Whether an `include` pattern overrides this reason. */
export function canInclude(reason: LeftOutReason): boolean {
  return ['generated', 'large_ignored_folder', 'large_file', 'excluded'].includes(reason)
}

/** Folders that belong to something else. Belay never writes inside one. */
export function isForeign(reason: LeftOutReason): boolean {
  return ['git_data', 'belay_data', 'worktree'].includes(reason)
}
