import { fromBytes, toBytes } from '../../base/files/names.ts'

const PREFIX = 'belay~'
/** Marks a file in pieces, so that `git show` of its own name fails rather than prints a listing. */
export const PIECES_PREFIX = `${PREFIX}pieces~`

/** Code points that macOS skips when it compares names, so git does too. */
const INVISIBLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g
/** `.git` on any file system, wherever Windows would see a name begin and end. */
const GIT_FOLDER = /(^|\\)(\.git|git~1)[. ]*($|[:\\])/i
/** Files that git reads from a tree, and the short names that Windows gives them. */
const GIT_SETTINGS =
  /(^|\\)(\.gitmodules|\.gitattributes|\.gitignore|\.mailmap|(gi|ma)\w{0,4}~\d+|~\d{7})[. ]*($|[:\\])/i

/** Whether `git fsck` would reject this name in a tree. */
export function gitRejects(name: string, isRegularFile: boolean): boolean {
  const visible = name.replace(INVISIBLE, '')
  return GIT_FOLDER.test(visible) || (!isRegularFile && GIT_SETTINGS.test(visible))
}

/** The name under which an entry is stored: its own, unless git would reject that. */
export function storedName(name: string, isRegularFile: boolean): string {
  // Fast path: a name that needs escaping starts with a dot, or has a character outside these.
  if (/^\w[\w.-]*$/.test(name)) return name
  if (!name.startsWith(PREFIX) && !gitRejects(name, isRegularFile)) return name
  const escaped = toBytes(name)
    .toString('latin1')
    .replace(/[^a-z0-9]/gi, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, '0')}`)
  return PREFIX + escaped
}

export function originalName(stored: string): string {
  if (!stored.startsWith(PREFIX)) return stored
  if (stored.startsWith(PIECES_PREFIX)) return originalName(stored.slice(PIECES_PREFIX.length))
  const bytes = stored
    .slice(PREFIX.length)
    .replace(/%([0-9a-f]{2})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
  return fromBytes(Buffer.from(bytes, 'latin1'))
}
