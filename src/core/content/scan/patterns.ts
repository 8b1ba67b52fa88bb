import ignore, { type Ignore } from 'ignore'

/** Patterns in gitignore's syntax. */
export class Patterns {
  readonly #lines: readonly string[]
  #matcher: Ignore | undefined
  #prefilter: RegExp | undefined

  constructor(lines: readonly string[]) {
    this.#lines = lines
  }

  /** True if a pattern matches, false if a later `!` pattern takes that back, and undefined if none applies. */
  verdict(path: string, isFolder: boolean): boolean | undefined {
    if (this.#lines.length === 0 || !(this.#prefilter ??= prefilterFor(this.#lines)).test(path)) return undefined
    this.#matcher ??= ignore({ ignorecase: false, allowRelativePaths: true }).add(this.#lines.filter(compiles))
    const { ignored, unignored } = this.#matcher.test(isFolder ? `${path}/` : path)
    return ignored || (unignored ? false : undefined)
  }

  matches(path: string, isFolder: boolean): boolean {
    return this.verdict(path, isFolder) === true
  }

  /** Whether a pattern names something below this folder by its path, as `data/keep.db` does for `data`. */
  reachesInto(folder: string): boolean {
    const depth = folder.split('/').length
    return this.#lines.some((line) => {
      const parts = line.split('/').filter(Boolean)
      if (line.startsWith('!') || parts.length <= depth || parts[0] === '**') return false
      const open = parts.indexOf('**')
      const leading = parts.slice(0, open < 0 ? depth : Math.min(depth, open))
      return new Patterns([`/${leading.join('/')}`]).matches(folder, true)
    })
  }
}

const WILD = '[^/]*'

/** A fast prefilter for the `ignore` library: it accepts every path that a pattern could match, and few others. */
function prefilterFor(lines: readonly string[]): RegExp {
  const names = lines
    .filter((line) => line.trim() !== '' && !line.startsWith('#'))
    .map((line) => line.replace(/^!/, '').trimEnd().replace(/\/+$/, ''))
    .map((line) => line.slice(line.lastIndexOf('/') + 1))
  const alternatives = names.map(looseExpression)
  if (alternatives.includes(null)) return /^/
  // Drop a leading wildcard, so that `*.o` is found in one pass over the path.
  const endings = alternatives.flatMap((one) => (one?.startsWith(WILD) ? [one.slice(WILD.length)] : []))
  const wholeNames = alternatives.filter((one) => !one?.startsWith(WILD))
  return new RegExp(`(?:${[`(?:^|/)(?:${wholeNames.join('|')})`, ...endings].join('|')})(?:/|$)`)
}

/** Matches at least the names that this glob does. Null for one that is too unusual to be sure of. */
function looseExpression(glob: string): string | null {
  const parts = glob.match(/\[\w+\]|(?:[*?]|\\.)+|[^]/g) ?? []
  const isWild = (part: string): boolean => /^(?:[*?]|\\.)/.test(part)
  if (glob === '' || parts.filter(isWild).length > 3 || parts.some((part) => /^[[\]\\\ufeff]$/.test(part))) return null
  return parts.map((part) => (isWild(part) ? WILD : part.length > 1 ? part : RegExp.escape(part))).join('')
}

/** Whether a pattern is valid. Git skips an invalid one, but the library throws. */
function compiles(line: string): boolean {
  if (!/[[\\]/.test(line)) return true
  try {
    ignore().add(line).test('probe')
    return true
  } catch {
    return false
  }
}

/** The pattern that matches exactly this path. */
export function patternFor(path: string): string {
  const escaped = path.replace(/[\\*?[\]]| $/g, '\\$&')
  return `/${escaped}`
}
