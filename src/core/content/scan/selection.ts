import { normalize } from 'node:path'
import type { PathSet } from '../../base/files/path-set.ts'
import { childPath } from '../../base/files/paths.ts'
import type { Repository } from '../../base/git/repository.ts'
import type { LeftOutReason } from '../store/folder.ts'
import type { FileRules } from '../store/snapshot.ts'
import type { FolderLimits, FolderTotals } from './folder-count.ts'
import type { FolderMeasures } from './folder-measures.ts'
import { evidenceKey, isInToolsPlace, isMarkedGenerated } from './generated.ts'
import { matchesIgnoreRules, type GitScope } from './git-scope.ts'
import type { FileStats } from './listing.ts'
import { Patterns } from './patterns.ts'
import { MATCHED } from './scanned.ts'

const MB = 1024 * 1024

interface SelectionOptions {
  readonly rules: Required<FileRules>
  readonly platform: NodeJS.Platform
  /** Paths to save this once although the rules leave them out, unless they are generated. */
  readonly extra: PathSet | undefined
  /** Absolute paths of folders that belong to something else. */
  readonly foreignFolders: ReadonlyMap<string, LeftOutReason>
  readonly measures: FolderMeasures
  readonly trackedIn: (repository: Repository) => ReadonlySet<string>
}

/** The folder that a scan is in. */
export interface Place {
  readonly absolutePath: string
  /** Relative to the root. */
  readonly path: string
  readonly names: readonly string[]
  readonly scope: GitScope
  /** Whether git ignores this folder or one above it. */
  readonly ignored: boolean
  /** Set inside a left-out folder that is entered only for what is tracked or included in it. */
  readonly leftOutFor: LeftOutReason | null
}

type Verdict =
  | { readonly leftOut: LeftOutReason }
  | { readonly leftOut: null; readonly ignored: boolean; readonly leftOutFor: LeftOutReason | null }

/** The rules for what is saved and what is left out. */
export class Selection {
  readonly #options: SelectionOptions
  readonly #include: Patterns
  readonly #exclude: Patterns
  readonly #patternsKey: string
  readonly #limits: FolderLimits

  constructor(options: SelectionOptions) {
    this.#options = options
    this.#include = new Patterns(options.rules.include)
    this.#exclude = new Patterns(options.rules.exclude)
    this.#patternsKey = JSON.stringify([options.rules.include, options.rules.exclude])
    this.#limits = {
      files: options.rules.max_folder_files,
      bytes: options.rules.max_folder_mb * MB,
      file_bytes: options.rules.max_file_mb * MB,
      exclude: options.rules.exclude,
      foreign: [...options.foreignFolders.keys()],
    }
  }

  /** A key for the rules that apply in a folder. While it is the same, earlier verdicts there are still valid. */
  rulesKey({ scope, ignored, leftOutFor, names }: Place): string {
    return `${scope.fingerprint}:${scope.path}:${ignored}:${leftOutFor}:${this.#patternsKey}:${evidenceKey(names)}`
  }

  match(place: Place, name: string, isFolder: boolean): number {
    const path = childPath(place.path, name)
    return (
      (matchesIgnoreRules(place.scope, name, isFolder) ? MATCHED.gitignore : 0) |
      (this.#exclude.matches(path, isFolder) ? MATCHED.exclude : 0) |
      (this.#include.matches(path, isFolder) ? MATCHED.include : 0)
    )
  }

  /** Whether to save a file. A saved database's WAL or journal is always saved, or the copy would be wrong. */
  judgeFile(place: Place, name: string, stats: FileStats, matched: number, partOfSavedDatabase: boolean): Verdict {
    if (!stats.isFile() && !stats.isSymbolicLink()) return { leftOut: 'special' }
    const isExtra = place.leftOutFor !== 'generated' && this.#options.extra?.covers(childPath(place.path, name))
    if (!(matched & MATCHED.include) && !partOfSavedDatabase && !isExtra) {
      const byName = place.leftOutFor ?? (matched & MATCHED.exclude ? 'excluded' : null)
      if (byName && !this.isTracked(place, name)) return { leftOut: byName }
      if (stats.size > this.#limits.file_bytes) return { leftOut: 'large_file' }
    }
    const ignored = (place.ignored || (matched & MATCHED.gitignore) !== 0) && !this.isTracked(place, name)
    return { leftOut: null, ignored, leftOutFor: null }
  }

  /** Whether to enter a folder. `names` lists it, and is called only if nothing else decides. */
  judgeFolder(place: Place, name: string, matched: number, names: () => readonly string[], isNew: boolean): Verdict {
    const absolutePath = `${place.absolutePath}/${name}`
    const foreign = name.toLowerCase() === '.git' ? 'git_data' : this.#foreignReason(absolutePath)
    if (foreign) return { leftOut: foreign }
    const ignored = place.ignored || (matched & MATCHED.gitignore) !== 0
    if (matched & MATCHED.include) return { leftOut: null, ignored, leftOutFor: null }

    const path = childPath(place.path, name)
    const { extra, measures } = this.#options
    const hasLimits = ignored && !place.ignored
    const isMarked = (): boolean => isMarkedGenerated({ absolutePath, names: names() }, ignored)
    const isPlaced = (): boolean => isInToolsPlace(place, name, ignored)
    let reason = place.leftOutFor
    if (matched & MATCHED.exclude) reason ??= 'excluded'
    if (!reason && isPlaced()) reason = 'generated'
    if (!reason && hasLimits && measures.isKnownOver(path, this.#limits)) reason = 'large_ignored_folder'
    if (!reason && isMarked()) reason = 'generated'
    if (!reason && hasLimits && isNew && measures.isNewAndOver(path, this.#limits)) reason = 'large_ignored_folder'

    if (reason && (extra?.covers(path) || extra?.reachesInto(path))) {
      if (isPlaced() || isMarked()) reason = 'generated'
      if (reason !== 'generated') return { leftOut: null, ignored, leftOutFor: reason }
    }
    if (reason && !this.isTracked(place, name) && !this.#include.reachesInto(path)) {
      return { leftOut: reason }
    }
    return { leftOut: null, ignored, leftOutFor: reason }
  }

  /** The limits on a folder that is entered. Only the outermost ignored folder has any. */
  limitsOn(outer: Place, place: Place, matched: number): FolderTotals | undefined {
    return place.ignored && !outer.ignored && !place.leftOutFor && !(matched & MATCHED.include)
      ? this.#limits
      : undefined
  }

  /** Whether a scan has just found more in a folder than its limits allow. It must then be judged again. */
  hasOutgrown({ path }: Place, found: FolderTotals): boolean {
    return this.#options.measures.noteScan(path, found, this.#limits)
  }

  #foreignReason(absolutePath: string): LeftOutReason | undefined {
    return this.#options.foreignFolders.get(normalize(absolutePath))
  }

  isTracked({ scope }: Place, name: string): boolean {
    if (scope.repository === null) return false
    const path = childPath(scope.path, name)
    const tracked = this.#options.trackedIn(scope.repository)
    // Git on macOS records accents composed, however the disk lists them.
    return tracked.has(path) || (this.#options.platform === 'darwin' && tracked.has(path.normalize()))
  }
}
