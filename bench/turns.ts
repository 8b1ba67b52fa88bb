import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { writeProject } from './footprint.ts'
import { Belay } from './support/belay.ts'
import { median, printTable, timeShell } from './support/measure.ts'
import { buildCommits, buildTurns, BUSY_FILE, nameFrom } from './support/turn-history.ts'

const [FEW, MANY] = [50, 5000]
const ROUNDS = 21
const COLD_ROUNDS = 3
const HOOK_ROUNDS = 60

interface Project {
  readonly belay: Belay
  readonly dir: string
}

async function timed(work: () => Promise<unknown>): Promise<number> {
  const startedMs = performance.now()
  await work()
  return performance.now() - startedMs
}

/** The two take turns, so that a change in the machine's speed falls on both. */
async function compared(
  name: string,
  target: number,
  rounds: number,
  ...sides: ((round: number) => number | Promise<number>)[]
): Promise<string[]> {
  const samples = sides.map((): number[] => [])
  for (let round = 0; round < rounds; round++)
    for (const [index, side] of sides.entries()) samples[index]?.push(await side(round))
  const [own = NaN, other = NaN] = samples.map(median)
  return [name, own.toFixed(1), other.toFixed(1), (own / other).toFixed(2), String(target)]
}

async function restart({ belay, dir }: Project): Promise<void> {
  await belay.stop()
  await belay.serve()
  await belay.call('project.summary', { dir })
  await belay.settle()
}

async function projectWith(base: string, turns: number): Promise<Project> {
  const project = { belay: new Belay(base), dir: join(base, 'project') }
  await buildTurns(project.belay, project.dir, turns)
  await project.belay.serve()
  // A store of this age has been compacted, so most versions are deltas.
  await project.belay.call('store.compact', { dir: project.dir })
  await restart(project)
  return project
}

async function growth(many: Project, few: Project): Promise<void> {
  const sides = await Promise.all(
    [many, few].map(async ({ belay: { call }, dir }) => {
      const page = (): Promise<number> => timed(() => call('timeline.page', { dir }))
      const firstPageMs = await page()
      return { call, dir, page, firstPageMs, turns: await call('turns.list', { dir, limit: ROUNDS }) }
    }),
  )
  type Side = (typeof sides)[number]
  // Each round asks about another turn, so no answer comes from a cache.
  const ofTurn = (work: (side: Side, id: string) => Promise<unknown>) =>
    sides.map((side) => (round: number) => timed(() => work(side, side.turns[round]?.id ?? '')))
  const diff = ofTurn(({ call, dir }, id) => call('turns.patch', { dir, id }))
  const plan = ofTurn(({ call, dir }, id) =>
    call('restore.plan', { dir, request: { action: 'revert_turns', turns: [id] } }),
  )
  printTable([
    ['Median, in ms', `${MANY.toLocaleString('en-US')} turns`, `${FEW} turns`, 'Ratio', 'Target'],
    await compared("The timeline's first page, cold", 1.5, 1, ...sides.map((side) => () => side.firstPageMs)),
    await compared('The same, warm', 1.5, ROUNDS, ...sides.map(({ page }) => page)),
    await compared("A turn's diff", 1.5, ROUNDS, ...diff),
    await compared('The plan to undo it', 1.5, ROUNDS, ...plan),
  ])
}

async function againstGit(base: string, project: Project): Promise<void> {
  const { belay, dir } = project
  const cwd = join(base, 'history.git')
  buildCommits(cwd, MANY, belay.env)
  const git = (words: string): number => timeShell(`git ${words}`, { cwd, env: belay.env })
  const blame = (): Promise<number> =>
    timed(async () => {
      const { turns } = await belay.call('files.blame', { dir, path: BUSY_FILE })
      if (turns.length < 150) throw new Error(`Blame names only ${turns.length} turns.`)
    })
  const search = (round: number): Promise<number> =>
    timed(async () => {
      const { versions, unread } = await belay.call('history.search', { dir, text: nameFrom(100 + round) })
      if (versions.length === 0 || unread > 0) throw new Error('The search missed a version.')
    })
  const cold = (work: (round: number) => Promise<number>) => (round: number) => restart(project).then(() => work(round))
  const gitBlame = (): number => git(`blame main -- ${BUSY_FILE}`)
  const gitSearch = (round: number): number => git(`log -S${nameFrom(100 + round)} main`)
  printTable([
    ['Median, in ms', 'Belay', 'git', 'Ratio', 'Target'],
    await compared('Blame of 200 versions, cold', 1, COLD_ROUNDS, cold(blame), gitBlame),
    await compared('The same, warm', 1, 11, blame, gitBlame),
    await compared('Search, against `git log -S`, cold', 1, COLD_ROUNDS, cold(search), gitSearch),
    await compared(
      'The same, warm, for a new text',
      1,
      5,
      (round) => search(10 + round),
      (round) => gitSearch(10 + round),
    ),
  ])
}

async function recording(base: string): Promise<void> {
  const loader = pathToFileURL(join(import.meta.dirname, 'support/without-turns.mjs'))
  const projects: Project[] = []
  for (const [name, env] of Object.entries({ with: {}, without: { NODE_OPTIONS: `--import=${loader.href}` } })) {
    const [belay, dir] = [new Belay(join(base, name), env), writeProject(join(base, name, 'project'), 500)]
    await belay.serve()
    await belay.call('projects.add', { dir })
    belay.command(dir, 'connect claude --yes')
    projects.push({ belay, dir })
  }
  const edit = (dir: string): void => {
    for (let file = 0; file < 10; file++) appendFileSync(join(dir, 'part-0', `${50 * file}.txt`), 'more\n')
  }
  const beforeCommand =
    ({ belay, dir }: Project) =>
    async () => {
      belay.event(dir, { hook_event_name: 'UserPromptSubmit', prompt: 'Go on' })
      await belay.settle()
      edit(dir)
      return belay.hook(dir, 'npm test')
    }
  const wholeTurn =
    ({ belay, dir }: Project) =>
    async () => {
      await belay.settle()
      return timed(async () => {
        belay.event(dir, { hook_event_name: 'UserPromptSubmit', prompt: 'Go on' })
        belay.hook(dir, 'npm run generate', () => edit(dir))
        belay.event(dir, { hook_event_name: 'Stop', last_assistant_message: 'Done.' })
      })
    }
  const rows = [
    await compared('The hook before a command, 10 files changed', 1.1, HOOK_ROUNDS, ...projects.map(beforeCommand)),
    await compared('All four hooks of a turn with one command', 1.1, HOOK_ROUNDS / 2, ...projects.map(wholeTurn)),
  ]
  const recorded: boolean[] = []
  for (const { belay, dir } of projects) {
    const [newest] = await belay.call('files.history', { dir, path: 'part-0/0.txt' })
    recorded.push((await belay.call('turns.list', { dir, limit: 1 })).length > 0, newest?.author.kind !== 'earlier')
    await belay.stop()
  }
  if (recorded.join() !== 'true,true,false,false') throw new Error('Exactly one service must record turns and authors.')
  printTable([['Median, in ms', 'Recording turns', 'Not recording', 'Ratio', 'Target'], ...rows])
}

export async function turns(base: string): Promise<void> {
  const few = await projectWith(join(base, 'few'), FEW)
  const many = await projectWith(join(base, 'many'), MANY)
  await growth(many, few)
  await few.belay.stop()
  await againstGit(base, many)
  await many.belay.stop()
  await recording(base)
}
