import { existsSync, mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { git } from '../../testing/files.ts'
import { seeded } from '../../testing/seeded.ts'
import { DATABASE, isDatabaseFile, LiveDatabase } from './live-database.ts'
import { blobId, LiveProject, readFiles, readText, tryGit } from './live-project.ts'

const FIRST_SEED = Number(process.env.BELAY_SOAK_SEED ?? 1)
const SEEDS = Array.from({ length: Number(process.env.BELAY_SOAK_RUNS ?? 2) }, (_, index) => FIRST_SEED + index)
const STEPS = 60

const isWithin = (path, folder) => path === folder || path.startsWith(`${folder}/`)

/** What really happened to one root, kept without Belay's code: its files at each moment that Belay could look. */
class History {
  states = []
  /** Each version of a file that left its path between two states. */
  departures = []

  constructor(dir) {
    this.dir = dir
  }

  get now() {
    return this.states.at(-1)
  }

  /** `announced` are the paths that running commands have said they will delete. */
  observe(announced, isRestore = false) {
    const [before = new Map(), now] = [this.now, readFiles(this.dir)]
    const arrived = new Set([...now].flatMap(([path, text]) => (before.get(path) === text ? [] : text)))
    const left = [...before].filter(([path, text]) => now.get(path) !== text && !arrived.has(text) && !isRestore)
    const inGit = this.gitObjects()
    for (const [path, text] of left) {
      const isDeleted = !now.has(path)
      const isOnlyCopy = !inGit.has(blobId(text))
      const deletedWithIt = left.filter(([other, its]) => !now.has(other) && !inGit.has(blobId(its))).length
      const isGrave = path === '.env' || deletedWithIt >= 20 || announced.some((folder) => isWithin(path, folder))
      const mustBeTold = isDeleted && isOnlyCopy && isGrave
      this.departures.push({ path, text, isDeleted, mustBeTold, state: this.states.length })
    }
    this.states.push(now)
  }

  repositories() {
    const nested = ['lib', 'clone', '.git/modules/lib'].map((folder) => join(this.dir, folder))
    return [this.dir, ...nested.filter((folder) => existsSync(folder))]
  }

  /** All that a commit, a reflog or an index leads to. */
  gitObjects() {
    const list = (folder) =>
      tryGit(folder, '--work-tree=.', 'rev-list', '--all', '--reflog', '--indexed-objects', '--objects')
    return new Set(this.repositories().flatMap((folder) => list(folder).match(/^[0-9a-f]{40}/gm) ?? []))
  }

  /** What `git restore` would give, as "path id". */
  committed() {
    return new Set(
      ['', 'lib/', 'clone/']
        .filter((prefix) => existsSync(join(this.dir, prefix, '.git')))
        .flatMap((prefix) =>
          tryGit(join(this.dir, prefix), 'ls-tree', '-r', 'HEAD')
            .split('\n')
            .map((line) => line.replace(/^\d+ blob (\w+)\t(.*)$/, `${prefix}$2 $1`)),
        ),
    )
  }
}

class Run {
  /** The files at each hook, and the time of the snapshot that was newest then. */
  hooks = []
  /** Calls and hand work that have begun and not ended. */
  running = []
  texts = new Map()
  noticesChecked = 0
  claimsChecked = 0

  constructor(seed, hasBigData) {
    this.project = new LiveProject(seeded(seed * 7919), { hasLargeFile: hasBigData })
    this.engine = this.project.engine
    this.database = hasBigData ? new LiveDatabase(this.engine.dir, seeded(seed)) : null
    this.histories = new Map(this.project.roots.map((dir) => [dir, new History(dir)]))
  }

  /** Has Belay look at a root through `look`, while the model does the same. */
  async observe(dir, look) {
    const announced = this.running.flatMap((work) => (work.dir === dir && work.deletes ? work.deletes : []))
    this.histories.get(dir).observe(announced)
    if (dir === this.engine.dir) await this.database?.stir()
    this.engine.nowMs += 1
    await look()
    await this.checkNotices()
  }

  async hook(dir, send) {
    await this.observe(dir, send)
    const [{ timestamp }] = await this.engine.list({ dir, all: true })
    this.hooks.push({ dir, timestamp, files: this.histories.get(dir).now, commits: this.database?.commits })
  }

  settle = (dir) => this.observe(dir, () => this.engine.settle(dir))

  async startCall(dir) {
    const agent = this.project.pick(this.project.agents)
    const { tool, input, steps, deletes } = this.project.someCall(dir)
    let end
    agent.cwd = dir
    await this.hook(dir, async () => (end = await agent.start(tool, input)))
    const finish = () => this.hook(dir, () => ((agent.cwd = dir), end()))
    this.running.push({ dir, steps, deletes, finish })
  }

  async advance(work) {
    if (work.steps.length > 0) return work.steps.shift()()
    await work.finish?.()
    this.running = this.running.filter((other) => other !== work)
  }

  async step() {
    const { project, engine } = this
    const dir = project.random() < 0.75 ? engine.dir : project.roots[1]
    const roll = project.random()
    if (this.running.length > 0 && (roll < 0.45 || this.running.length > 3)) {
      const work = project.pick(this.running)
      await this.advance(work)
      if (project.random() < 0.5 && this.running.includes(work)) await this.advance(work)
    } else if (roll < 0.68) await this.startCall(dir)
    else if (roll < 0.83) this.running.push({ dir, steps: project.byHand(dir) })
    else if (roll < 0.92) await this.settle(dir).then(() => this.checkClaims(dir))
    else if (roll < 0.95) await this.recover(dir)
    else if (roll < 0.99) engine.advanceMinutes(project.pick([0.1, 2]))
    else await engine.close()
  }

  async textIn(dir, id, path) {
    const key = `${id} ${path}`
    if (!this.texts.has(key)) {
      const { after } = await this.engine.call('changes.file', { dir, from: id, to: id, path })
      this.texts.set(key, after?.text?.startsWith('version') ? after.text : await this.restoredText(dir, id, path))
    }
    return this.texts.get(key)
  }

  async restoredText(dir, id, path) {
    const to = mkdtempSync(join(this.engine.base, 'file-'))
    await this.engine.call('restore.apply', { dir, request: { action: 'restore', id, to, paths: [path] } })
    return readText(join(to, path))
  }

  async accounts(dir) {
    const losses = await this.engine.call('losses.list', { dir, all: true })
    const accounts = []
    for (const { id } of losses.filter(({ root }) => root === dir)) {
      const account = await this.engine.call('losses.show', { dir, id })
      const files = []
      for (const file of account.files.filter(({ path }) => !path.endsWith('.git') && !isDatabaseFile(path)))
        files.push({ ...file, text: await this.textIn(dir, file.snapshot_id, file.path) })
      accounts.push({ ...account, listed: account.files, files })
    }
    return accounts
  }

  /** A notification says what the account says at that moment. */
  async checkNotices() {
    for (const { kind, root, snapshot_id, title, body } of this.engine.notices.slice(this.noticesChecked)) {
      expect(kind).toBe('deletion')
      const account = await this.engine.call('losses.show', { dir: root, id: snapshot_id })
      const where = root === this.engine.dir ? 'shop' : "shop's worktree side"
      expect({ title, body }).toEqual({ title: `${account.title} in ${where}`, body: account.outlook })
    }
    this.noticesChecked = this.engine.notices.length
  }

  /** Call it straight after a save. */
  async checkClaims(dir) {
    const history = this.histories.get(dir)
    const [reachable, committed] = [history.gitObjects(), history.committed()]
    const unclaimed = new Set(history.departures)
    const untold = new Set(history.departures.filter(({ mustBeTold }) => mustBeTold))
    const accounts = await this.accounts(dir)
    if (dir === this.engine.dir && this.database) {
      const lost = accounts.flatMap(({ listed }) => listed.filter(({ path }) => isDatabaseFile(path)))
      expect(lost.filter(({ change }) => change !== 'deleted')).toEqual([])
      expect(
        lost.some(({ path }) => path === DATABASE),
        'the database was lost',
      ).toBe(this.database.deletions > 0)
      if (this.database.deletions === 0) expect(lost).toEqual([])
    }
    for (const { files, listed, title, outlook, recoverable, state } of accounts.toReversed()) {
      const deleted = listed.filter(({ change }) => change === 'deleted').length
      if (deleted > 0) expect(title).toMatch(new RegExp(`^${deleted} files? (was|were) deleted`))
      const missing = listed.filter(({ is_back }) => !is_back)
      if (state !== 'back') expect(recoverable).toBe(missing.length)
      if (/Git has/.test(outlook)) expect(files.filter(({ is_back, in_git }) => !is_back && !in_git)).toEqual([])
      if (/What was lost is back/.test(outlook)) expect(files.filter(({ is_back }) => !is_back)).toEqual([])

      for (const { path, text, change, in_git, is_back, other_snapshot_ids } of files) {
        this.claimsChecked++
        for (const id of other_snapshot_ids) {
          const other = await this.textIn(dir, id, path)
          const lost = history.departures.filter((departure) => departure.path === path && departure.text === other)
          expect(lost, `another version of ${path} left`).not.toEqual([])
          expect(outlook).toContain('another lost version')
          for (const departure of lost) untold.delete(departure)
        }
        const same = history.departures.filter((departure) => departure.path === path && departure.text === text)
        const told = same.filter((departure) => unclaimed.has(departure))
        expect(told, `${path} left, and no other loss has it`).not.toEqual([])
        unclaimed.delete(told[0])
        // A file that comes back while its deletion goes on, and goes again, is in that loss once.
        for (const departure of same) untold.delete(departure)
        const later = history.states.slice(same[0].state)
        if (change === 'deleted')
          expect(
            later.some((files) => !files.has(path)),
            `${path} was deleted`,
          ).toBe(true)
        if (in_git) expect(reachable.has(blobId(text)), `git has ${path}`).toBe(true)
        else expect(committed.has(`${path} ${blobId(text)}`), `git lacks ${path}`).toBe(false)
        if (is_back)
          expect(history.now.has(path) && later.some((files) => files.get(path) === text), `${path} is back`).toBe(true)
        else expect(history.now.get(path), `${path} is not back`).not.toBe(text)
      }
    }
    expect([...untold]).toEqual([])
  }

  /** Each file that an open loss says can come back does, and no other changes. */
  async recover(dir) {
    await this.settle(dir)
    const account = (await this.accounts(dir)).find(({ state, recoverable }) => state === 'open' && recoverable > 0)
    if (!account) return
    const history = this.histories.get(dir)
    const wanted = account.files.filter(({ is_back }) => !is_back).map(({ path, text }) => [path, text])
    const expected = new Map([...history.now, ...wanted])
    this.engine.nowMs += 1
    await this.engine.call('restore.apply', { dir, request: { action: 'recover', id: account.id } })
    history.observe([], true)
    if (account.listed.some(({ path, is_back }) => path === DATABASE && !is_back)) {
      const seen = this.hooks.findLast((hook) => hook.dir === dir && hook.commits !== null)
      expect(this.database.commitsIn(dir)).toBeGreaterThanOrEqual(seen?.commits ?? 0)
    }
    expect(history.now).toEqual(expected)
    if (account.repositories.some(({ path, is_saved }) => path === 'clone' && is_saved)) await this.checkClone()
    await this.checkClaims(dir)
  }

  async checkClone() {
    await this.engine.call('git_history.restore', { names: ['clone'] })
    expect(git(this.engine.path('clone'), 'rev-parse', 'HEAD')).toBe(this.project.cloneCommit)
  }

  async checkHooks() {
    const seen = new Set()
    for (const [index, { dir, timestamp, files, commits }] of this.hooks.entries()) {
      const { id } = (await this.engine.list({ dir, all: true })).find((other) => other.timestamp === timestamp)
      const to = join(this.engine.base, `copy-${seen.has(id) ? [...seen].indexOf(id) : seen.size}`)
      if (!seen.has(id)) await this.engine.call('restore.apply', { dir, request: { action: 'restore', id, to } })
      seen.add(id)
      expect(readFiles(to), `the files at hook ${index}`).toEqual(files)
      if (!this.database || dir !== this.engine.dir) continue
      if (commits === null) expect(this.database.commitsIn(to)).toBeNull()
      else expect(this.database.commitsIn(to), `the commits at hook ${index}`).toBeGreaterThanOrEqual(commits)
    }
  }
}

// In the last two, which have no large file and no database, a file is edited between the blows of one deletion.
test.each([...SEEDS.map((seed) => [seed, true]), [26, false], [116, false]])(
  'random work loses no file that existed at a hook, and every claim is true: seed %i',
  async (seed, hasBigData) => {
    const run = new Run(seed, hasBigData)
    const { engine, project } = run
    await engine.add()
    for (const dir of project.roots) await run.settle(dir)
    for (let step = 0; step < STEPS; step++) await run.step()
    while (run.running.length > 0) await run.advance(run.running[0])

    for (const dir of project.roots) {
      await run.settle(dir)
      await run.checkClaims(dir)
      await run.recover(dir)
    }
    await run.checkHooks()
    expect(run.hooks.length).toBeGreaterThan(0)
    expect(run.claimsChecked).toBeGreaterThan(0)
  },
)
