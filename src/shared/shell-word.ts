/** Always quotes, as one word for `sh`. Agents' settings hold its output, so that must never change. */
export const quote = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`

/**
 * Quotes a word only if it needs it, for `sh` or, with the platform `win32`, for a user to paste into PowerShell or
 * cmd. Double quotes are the only kind that those two share, and no Windows path can hold one.
 */
export function shellWord(word: string, platform = 'linux'): string {
  if (platform === 'win32') return /^[\p{L}\p{N}_./\\:+-]+$/u.test(word) ? word : `"${word.replaceAll('"', '""')}"`
  return /^[\p{L}\p{N}_./:@%+=,-]+$/u.test(word) ? word : quote(word)
}

/**
 * A path as one word of a command in a sentence. What a sentence would alter or hide, such as a line break or a
 * backtick, is spelled out in the `$'…'` form of bash and zsh.
 */
export function pathWord(path: string, platform: string): string {
  const word = path.startsWith('-') ? `./${path}` : path
  const hidden = /[\p{Cc}\p{Cf}`]|[^\S ]|(?<= ) /gu
  if (platform === 'win32' || word.search(hidden) < 0) return shellWord(word, platform)
  const inHex = (character: string): string => encodeURIComponent(character).replaceAll('%', '\\x')
  return `$'${word.replace(/['\\]/g, '\\$&').replace(hidden, inHex)}'`
}
