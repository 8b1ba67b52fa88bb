import { randomUUID } from 'node:crypto'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { removeTree } from '../../core/base/files/remove.ts'
import { Git } from '../../core/base/git/git.ts'
import type { Environment } from '../../core/base/home.ts'
import type { RunningService } from '../../service/start-service.ts'
import type { ApiCaller } from '../../shared/api.ts'
import { SAMPLE_NAME, type SampleState } from '../../shared/desktop.ts'
import { BelayError } from '../../shared/errors.ts'
import type { ProjectSummary } from '../../shared/projects.ts'
import { DATA_FILES, FIRST_FILES, type Files } from './sample-files.ts'
import { DISCOUNT_PROMPT, LATER_PROMPTS, playPrompt, type SamplePrompt } from './sample-prompts.ts'

const COMMAND = 'rm -rf data'
const AUTHOR = ['-c', 'user.name=Belay', '-c', 'user.email=belay@localhost']

/** A real project, in the app's own folder, on which to lose some files and get them back. */
export class SampleProject {
  readonly #dir: string
  readonly #call: ApiCaller
  readonly #hooks: RunningService['hooks']
  readonly #git: Git

  constructor(appFolder: string, { call, hooks }: RunningService, env: Environment) {
    this.#dir = path.join(appFolder, SAMPLE_NAME)
    this.#call = call
    this.#hooks = hooks
    this.#git = new Git(env)
  }

  /** The guide's step, read from the disk and the timeline, so it is right however the user changes the sample. */
  async state(dir: string): Promise<SampleState | null> {
    if (dir !== this.#dir) return null
    const checkpoints = await this.#call('checkpoints.list', { dir })
    const checkpoint_id = checkpoints.find(({ loss }) => loss)?.id ?? null
    const hasData = Object.keys(DATA_FILES).some((file) => existsSync(path.join(dir, file)))
    return { dir, checkpoint_id, step: !hasData ? 'broken' : checkpoint_id ? 'restored' : 'whole' }
  }

  /** Makes the sample project. An existing sample is added as it is, with the user's changes. */
  async create(): Promise<ProjectSummary> {
    const dir = this.#dir
    const listed = await this.#listed()
    if (listed) return listed
    if (existsSync(dir)) return this.#call('projects.add', { dir })
    try {
      this.#write(FIRST_FILES)
      await this.#commit()
      const project = await this.#call('projects.add', { dir })
      await this.#doSomeWork()
      return project
    } catch (error) {
      await this.remove().catch(() => undefined)
      throw error
    }
  }

  /** Deletes the data folder inside a guard, as an agent's call would. */
  async break(): Promise<void> {
    if (!(await this.#listed()))
      throw new BelayError('not_found', 'There is no sample project.', 'Make one from the Help menu.')
    const call = { dir: this.#dir, command: COMMAND, id: randomUUID() }
    try {
      const saved = await this.#call('guard.before', call)
      if (!saved?.length) {
        const hint = 'Turn automatic saves back on in its settings, then try again.'
        throw new BelayError('refused', 'Belay did not save the sample, so nothing was deleted.', hint)
      }
      removeTree(path.join(this.#dir, 'data'))
    } finally {
      await this.#call('guard.after', call)
    }
  }

  async remove(): Promise<void> {
    if (await this.#listed()) await this.#call('projects.remove', { dir: this.#dir, purge: true })
    removeTree(this.#dir)
  }

  /** Finds the sample by its exact path: the data folder may itself lie inside one of the user's projects. */
  async #listed(): Promise<ProjectSummary | undefined> {
    return (await this.#call('projects.list', {})).find((project) => project.path === this.#dir)
  }

  #write(files: Files): void {
    for (const [name, text] of Object.entries(files)) {
      const file = path.join(this.#dir, name)
      mkdirSync(path.dirname(file), { recursive: true })
      writeFileSync(file, text)
    }
  }

  async #commit(): Promise<void> {
    const gitFolder = path.join(this.#dir, '.git')
    const git = (...args: string[]): Promise<string> =>
      this.#git.text(gitFolder, ['-C', this.#dir, ...args], { env: { GIT_WORK_TREE: this.#dir } })
    await git('init', '--initial-branch=main')
    await git('add', '--all')
    await git(...AUTHOR, 'commit', '--message=Start the shop')
  }

  async #doSomeWork(): Promise<void> {
    const dir = this.#dir
    await this.#call('tasks.add', { dir, id: 'discounts', title: 'Add discount codes' })
    await this.#call('tasks.add', { dir, id: 'tidy', title: 'Clear out old test data' })
    await this.#call('tasks.add', { dir, id: 'release', title: 'Release the shop', blocked_by: ['tidy'] })
    await this.#call('tasks.move', { dir, id: 'discounts', status: 'in_progress' })
    await this.#play(DISCOUNT_PROMPT)
    await this.#call('tasks.move', { dir, id: 'discounts', status: 'completed' })
    await this.#call('checkpoints.create', { dir, description: 'Add discount codes' })
    for (const prompt of LATER_PROMPTS) await this.#play(prompt)
  }

  #play(prompt: SamplePrompt): Promise<void> {
    return playPrompt(this.#hooks, this.#dir, prompt, (files) => this.#write(files))
  }
}
