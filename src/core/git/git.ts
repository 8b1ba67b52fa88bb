import { execFile, execFileSync } from 'node:child_process'
import { devNull } from 'node:os'
import { BelayError, systemCode } from '../../shared/errors.ts'
import type { Environment } from '../home.ts'

interface RunOptions {
  readonly input?: string
  readonly env?: Readonly<Record<string, string>>
  /** Exit codes that are answers, not failures. */
  readonly expectedCodes?: readonly number[]
  readonly signal?: AbortSignal | undefined
}

const INHERITED = ['PATH', 'Path', 'PATHEXT', 'SystemRoot', 'TMPDIR', 'TEMP', 'TMP', 'DEVELOPER_DIR']
const USER_CONFIG = ['HOME', 'USERPROFILE', 'XDG_CONFIG_HOME']

/** A repository's own config can name programs. These settings keep git from starting any of them. */
const RUN_NOTHING = { 'core.fsmonitor': 'false', 'core.hooksPath': devNull, 'protocol.allow': 'never' }
const CONFIG = Object.entries(RUN_NOTHING).map(([key, value]) => `${key}=${value}`)

const OLDEST_VERSION = { major: 2, minor: 30 }
const INSTALL_HINT = `Install git ${OLDEST_VERSION.major}.${OLDEST_VERSION.minor} or later, check that \`git --version\` works, then try again.`

function gitMissing(cause: unknown): BelayError {
  return new BelayError('git_missing', 'Belay needs git, and cannot find it on the PATH.', INSTALL_HINT, { cause })
}

function gitFailed(args: readonly string[], detail: string, cause?: unknown): BelayError {
  const message = `git ${args[0]} failed: ${detail.trim().split('\n').slice(0, 3).join(' ')}`
  return new BelayError('io', message, 'Fix what git reports, then try again.', { cause })
}

function pick(env: Environment, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (env[name] === undefined ? [] : [[name, env[name]]])))
}

/** The only way Belay runs git: with none of the user's `GIT_*` variables, global config, hooks or prompts. */
export class Git {
  readonly #env: Readonly<Record<string, string>>
  readonly #userEnv: Readonly<Record<string, string>>

  constructor(env: Environment) {
    this.#userEnv = pick(env, [...INHERITED, ...USER_CONFIG])
    this.#env = {
      ...pick(env, INHERITED),
      LC_ALL: 'C',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_TERMINAL_PROMPT: '0',
      GIT_OPTIONAL_LOCKS: '0',
      GIT_NO_LAZY_FETCH: '1',
      GIT_NO_REPLACE_OBJECTS: '1',
    }
  }

  /** Runs git on the repository at `gitFolder`, and returns its output as bytes. */
  async run(gitFolder: string, args: readonly string[], options: RunOptions = {}): Promise<Buffer> {
    // Loaded on first use, since a save that an agent waits for never needs it.
    const { simpleGit } = await import('simple-git')
    const env = { ...this.#env, GIT_DIR: gitFolder, ...options.env }
    let output = Buffer.alloc(0)
    const git = simpleGit({
      baseDir: gitFolder,
      config: CONFIG,
      allowConfig: Object.keys(RUN_NOTHING),
      allowEnvironment: Object.keys(env),
      // On exit alone, the last of a large output may not have arrived.
      completion: { onClose: true, onExit: false },
      ...(options.signal && { abort: options.signal }),
      // Empty input must still close the stream.
      ...(options.input !== undefined && { input: () => options.input || '\n' }),
      errors: (error, { exitCode, stdOut, stdErr }) => {
        output = Buffer.concat(stdOut)
        if (exitCode === 0 || options.expectedCodes?.includes(exitCode)) return undefined
        // Left to itself, simple-git takes a silent failure for success.
        return error ?? Buffer.from(Buffer.concat(stdErr).toString() || `exit code ${exitCode}`)
      },
    })
    try {
      await git.env(env).raw([...args])
      return output
    } catch (error) {
      const detail = error instanceof Error ? error.message : String(error)
      throw /spawn git ENOENT/.test(detail) ? gitMissing(error) : gitFailed(args, detail, error)
    }
  }

  /** For runs of short calls against a deadline, which cannot afford simple-git's wait after empty output. */
  text(gitFolder: string, args: readonly string[], options: RunOptions = {}): Promise<string> {
    const config = CONFIG.flatMap((setting) => ['-c', setting])
    // A repository's config can allow a protocol by name, and this variable overrules it.
    const env = { ...this.#env, GIT_ALLOW_PROTOCOL: '', GIT_DIR: gitFolder, ...options.env }
    const how = { env, cwd: '/', maxBuffer: 2 ** 28, windowsHide: true, signal: options.signal }
    return new Promise((resolve, reject) => {
      const child = execFile('git', [...config, ...args], how, (error, stdout, stderr) => {
        if (!error || options.expectedCodes?.includes(Number(error.code))) resolve(stdout)
        else reject(error.code === 'ENOENT' ? gitMissing(error) : gitFailed(args, stderr || error.message, error))
      })
      // If git exits before it has read its input, its exit code says why.
      child.stdin?.on('error', () => {}).end(options.input)
    })
  }

  /** For the few short calls inside a scan, where simple-git's wait after empty output would be felt. */
  runNow(gitFolder: string, args: readonly string[], input = ''): Buffer {
    const config = CONFIG.flatMap((setting) => ['-c', setting])
    return execute(args, [...config, ...args], { ...this.#env, GIT_DIR: gitFolder }, input)
  }

  /** A path from the user's global config. This is the one call that reads it. */
  userConfigPath(key: string): string | null {
    const args = ['config', '--global', '--includes', '--type=path', '--get', key]
    try {
      return execute(args, args, this.#userEnv).toString().trim() || null
    } catch {
      return null
    }
  }

  /** Throws a clear error if git is missing or too old. */
  requireInstalled(): void {
    const version = execute(['version'], ['version'], this.#env).toString().trim()
    const [major = 0, minor = 0] = (/(\d+)\.(\d+)/.exec(version) ?? []).slice(1).map(Number)
    if ((major - OLDEST_VERSION.major || minor - OLDEST_VERSION.minor) < 0) {
      throw new BelayError(
        'git_missing',
        `Belay needs a newer git than the one on the PATH (${version}).`,
        INSTALL_HINT,
      )
    }
  }
}

function execute(named: readonly string[], args: readonly string[], env: Record<string, string>, input = ''): Buffer {
  try {
    // The caller's working folder may just have been deleted, which git refuses.
    return execFileSync('git', args, { env, input, cwd: '/', stdio: 'pipe', maxBuffer: 2 ** 30, windowsHide: true })
  } catch (error) {
    if (systemCode(error) === 'ENOENT') throw gitMissing(error)
    throw gitFailed(named, error instanceof Error && 'stderr' in error ? String(error.stderr) : String(error), error)
  }
}
