import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { allocatedBytes, memoryMb, timeShell } from './measure.ts'

const SAVE = 'git add -A && git commit -q --allow-empty -m save'

/** What other tools do: an ordinary git repository, kept outside the project. */
export class ShadowRepository {
  readonly gitFolder: string
  readonly #options: { cwd: string; env: NodeJS.ProcessEnv }

  constructor(base: string, tree: string) {
    this.gitFolder = join(base, 'shadow.git')
    const who = Object.fromEntries(
      ['AUTHOR', 'COMMITTER'].flatMap((role) => [
        [`GIT_${role}_NAME`, 'Bench'],
        [`GIT_${role}_EMAIL`, 'bench@localhost'],
      ]),
    )
    this.#options = {
      cwd: tree,
      env: { PATH: process.env['PATH'], HOME: base, GIT_DIR: this.gitFolder, GIT_WORK_TREE: tree, ...who },
    }
  }

  first(): number {
    rmSync(this.gitFolder, { recursive: true, force: true })
    // Left to itself, git would start compacting in the background.
    return timeShell(`git init -q && git config gc.auto 0 && ${SAVE}`, this.#options)
  }

  save = (): number => timeShell(SAVE, this.#options)
  reset = (): number => timeShell('git reset -q --hard', this.#options)
  saveAndReset = (): number => timeShell(`${SAVE} && git reset -q --hard HEAD~`, this.#options)
  compact = (): number => timeShell('git gc -q --prune=now', this.#options)
}

export const HAS_JJ = spawnSync('jj', ['--version']).status === 0

/** Jujutsu snapshots the working copy whenever it runs. */
export class Jujutsu {
  readonly #tree: string
  readonly #options: { cwd: string; env: NodeJS.ProcessEnv }

  constructor(base: string, tree: string) {
    this.#tree = tree
    this.#options = {
      cwd: tree,
      env: { PATH: process.env['PATH'], HOME: base, JJ_USER: 'Bench', JJ_EMAIL: 'bench@localhost' },
    }
  }

  first(): number {
    for (const name of ['.jj', '.git']) rmSync(join(this.#tree, name), { recursive: true, force: true })
    return timeShell(
      'jj git init --no-colocate --quiet && jj new --quiet --config snapshot.max-new-file-size=100MiB',
      this.#options,
    )
  }

  save = (): number => timeShell('jj new --quiet', this.#options)
  restore = (): number => timeShell('jj restore --quiet', this.#options)
}

const RESTIC = process.env['BELAY_BENCH_RESTIC'] ?? 'restic'

/** A local restic repository, with restic's default settings. */
export class Restic {
  /** The most memory that any of its backups has held. */
  peakMb = 0
  readonly #repository: string
  readonly #options: { cwd: string; env: NodeJS.ProcessEnv }

  constructor(base: string, tree: string) {
    this.#repository = join(base, 'restic')
    this.#options = {
      cwd: tree,
      env: { PATH: process.env['PATH'], HOME: base, RESTIC_REPOSITORY: this.#repository, RESTIC_PASSWORD: 'bench' },
    }
    timeShell(`"${RESTIC}" init --quiet`, this.#options)
  }

  static version = (): string => spawnSync(RESTIC, ['version'], { encoding: 'utf8' }).stdout.split(' ', 2).join(' ')
  bytes = (): number => allocatedBytes(this.#repository)
  remove = (): void => rmSync(this.#repository, { recursive: true })

  async save(): Promise<number> {
    const startedMs = performance.now()
    const backup = spawn(RESTIC, ['backup', '--quiet', '--exclude=.git', '.'], { ...this.#options, stdio: 'inherit' })
    const sampler = setInterval(() => {
      // A process that has just ended reports no memory.
      this.peakMb = Math.max(this.peakMb, memoryMb(backup.pid ?? 0, 'VmHWM') || 0)
    }, 50)
    await once(backup, 'exit').finally(() => clearInterval(sampler))
    if (backup.exitCode !== 0) throw new Error(`restic backup exited with ${backup.exitCode}`)
    return performance.now() - startedMs
  }
}
