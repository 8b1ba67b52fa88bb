export interface Assessment {
  readonly verdict: 'destructive' | 'unknown' | 'read_only'
  /** One sentence. Text between backticks is a command or a path. */
  readonly reason: string
  /** Absolute paths that it may delete or overwrite. A glob or a variable gives the folder that holds its matches. */
  readonly paths: readonly string[]
  /** False if it may also destroy files that `paths` does not cover. */
  readonly pathsAreComplete: boolean
  /** Database servers in which it may destroy data, by product, such as `PostgreSQL`. */
  readonly servers: readonly string[]
  /** Whether it may destroy something of git's own, such as a branch or a stash. */
  readonly destroysGitData: boolean
}

export interface AssessOptions {
  /** Where the command runs. */
  readonly cwd: string
  /** What `~` and `$HOME` mean. */
  readonly home: string
  /** The user's `triggers.destructive_ops.patterns`. */
  readonly patterns: readonly string[]
}

export function assess(_command: string, _options: AssessOptions): Assessment {
  return { verdict: 'unknown', reason: '', paths: [], pathsAreComplete: false, servers: [], destroysGitData: false }
}
