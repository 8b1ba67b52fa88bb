import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { projectLayout } from '../src/core/content/project/layout.ts'
import { writeProject } from './footprint.ts'
import { Belay } from './support/belay.ts'
import { allocatedBytes, median, memoryMb, printTable, quantile, timeShell } from './support/measure.ts'
import { Restic } from './support/peers.ts'
import { changeRow, MB, UPLOADS_MIX, writeDatabase, writeLog, writeUploads } from './support/sample-data.ts'

const FULL = { files: 50_000, bytes: 5120 * MB, databaseBytes: 500 * MB, commands: 50 }
/** A smaller database would be stored whole. */
const LEAST_DATABASE_BYTES = 16 * MB
const LOG_MB = 26
const SOURCE_FILES = 500
const IDLE_ROUNDS = 100
const BETWEEN_COMMANDS_MS = 200
const GIVE_UP_MS = 30 * 60_000
const COMMAND = 'npm test'
const EDITED = 'part-0/0.txt'

type Row = readonly [title: string, belay: string, restic: string, result: string, target: string]

const whole = (value: number): string => Math.round(value).toLocaleString('en-US')
const spread = (samples: readonly number[]): string =>
  `${whole(median(samples))} / ${whole(quantile(samples, 0.95))} ms`
const times = (value: number, base: number): string => `${(value / base).toFixed(2)}×`
const megabytes = (bytes: number): string => `${(bytes / MB).toFixed(2)} MB`

/** A small git project that ignores its data, with a service of its own. */
class Shop {
  readonly base: string
  readonly dir: string
  readonly belay: Belay
  /** Hooks after which the newest snapshot lacked the edit that came before them. */
  misses = 0
  #store = ''
  #startMb = 0

  constructor(base: string) {
    this.base = base
    this.belay = new Belay(base)
    this.dir = writeProject(join(base, 'shop'), SOURCE_FILES)
    writeFileSync(join(this.dir, '.gitignore'), 'uploads/\n*.db\n*.log\n')
    const commit = 'git init -q && git add -A && git -c user.name=Bench -c user.email=bench@localhost commit -qm Start'
    timeShell(commit, { cwd: this.dir, env: this.belay.env })
  }

  /** Adds the project as it is. Memory is counted from after that. */
  async start(): Promise<this> {
    await this.belay.serve()
    await this.belay.call('projects.add', { dir: this.dir })
    this.belay.command(this.dir, 'connect claude --yes')
    const { id } = await this.belay.call('project.summary', { dir: this.dir })
    this.#store = projectLayout(this.belay.home, id).store
    await this.belay.settle()
    this.#startMb = memoryMb(this.belay.pid, 'VmRSS')
    return this
  }

  /** Returns the most memory that the service has held, beyond what it had with the sources alone. */
  async stop(): Promise<number> {
    const moreMb = memoryMb(this.belay.pid, 'VmHWM') - this.#startMb
    await this.belay.stop()
    rmSync(this.belay.home, { recursive: true })
    return moreMb
  }

  git(args: readonly string[], input = ''): string {
    return execFileSync('git', args, {
      cwd: this.#store,
      env: this.belay.env,
      input,
      encoding: 'latin1',
      maxBuffer: Infinity,
    })
  }

  async newestRef(): Promise<string> {
    const [newest] = await this.belay.call('checkpoints.list', { dir: this.dir, all: true })
    return newest?.git_tag ?? `refs/autosaves/${newest?.id}`
  }

  /** Edits a source file, and times the hook before the next command. */
  editAndHook(): number {
    appendFileSync(join(this.dir, EDITED), 'more\n')
    return this.belay.hook(this.dir, COMMAND, () => {
      // Checked before the hook after the command, which would save the edit too.
      const edited = this.git(['hash-object', join(this.dir, EDITED)]).trim()
      const refs = this.git(['for-each-ref', `--format=%(refname):${EDITED}`, 'refs/autosaves', 'refs/tags'])
      if (!this.git(['cat-file', '--batch-check'], refs).includes(edited)) this.misses++
    })
  }

  async isWaiting(): Promise<boolean> {
    const { waiting, work } = await this.belay.call('project.summary', { dir: this.dir })
    return Boolean(waiting) || work !== null
  }

  /** Waits until the newest snapshot holds the latest bytes of every file. */
  async caughtUp(): Promise<void> {
    for (const startedMs = Date.now(); await this.isWaiting(); await sleep(20))
      if (Date.now() - startedMs > GIVE_UP_MS) throw new Error('Files are still waiting. Is the disk nearly full?')
  }

  async requireFiles(count: number): Promise<void> {
    const saved = this.git(['ls-tree', '-r', '--name-only', await this.newestRef(), 'uploads'])
    const found = new Set(saved.match(/^.*\.(jpg|mp4|csv)/gm)).size
    if (found < count - 2) throw new Error(`Only ${found} of ${count} files were saved.`)
  }

  bytes = (): number => allocatedBytes(this.belay.home)
}

/** The most memory that each tool has needed so far. */
class Peaks {
  belayMb = 0
  resticMb = 0

  async stop(shop: Shop, restic?: Restic): Promise<void> {
    this.belayMb = Math.max(this.belayMb, await shop.stop())
    this.resticMb = Math.max(this.resticMb, restic?.peakMb ?? 0)
    restic?.remove()
  }
}

/** Puts the data in the page cache and flushes earlier writes, so that each tool starts alike. */
const warm = (dir: string): number => timeShell('find . -type f -exec cat {} + > /dev/null; sync', { cwd: dir })

async function firstSave(base: string, uploads: string, files: number, peaks: Peaks): Promise<Row> {
  const shop = await new Shop(join(base, 'first')).start()
  // The same data in a project that is not added yet, so that the time is that of `belay add`.
  const fresh = new Shop(join(base, 'fresh'))
  renameSync(uploads, join(fresh.dir, 'uploads'))
  const restic = new Restic(fresh.base, fresh.dir)
  warm(fresh.dir)
  const resticMs = await restic.save()
  const resticBytes = restic.bytes()
  peaks.resticMb = restic.peakMb
  restic.remove()
  warm(fresh.dir)
  const belayMs = shop.belay.command(fresh.dir, 'add')
  const belayBytes = shop.bytes()
  const { files_total } = await shop.belay.call('coverage.get', { dir: fresh.dir })
  if (files_total < files) throw new Error(`Only ${files_total} of ${files} files were saved.`)
  await peaks.stop(shop)
  renameSync(join(fresh.dir, 'uploads'), uploads)
  const cell = (tookMs: number, bytes: number): string => `${(tookMs / 1000).toFixed(1)} s, ${whole(bytes / MB)} MB`
  return [
    'First save of the uploads',
    cell(belayMs, belayBytes),
    cell(resticMs, resticBytes),
    times(belayMs, resticMs),
    '1.0×',
  ]
}

async function hooks(base: string, uploads: string, files: number, peaks: Peaks): Promise<Row[]> {
  const [plain, full] = [await new Shop(join(base, 'plain')).start(), await new Shop(join(base, 'full')).start()]
  for (let round = 0; round < 10; round++) for (const shop of [plain, full]) shop.editAndHook()
  renameSync(uploads, join(full.dir, 'uploads'))
  const busy: number[] = []
  const startedMs = Date.now()
  do {
    busy.push(full.editAndHook())
    await sleep(BETWEEN_COMMANDS_MS)
  } while (Date.now() - startedMs < GIVE_UP_MS && (await full.isWaiting()))
  const { misses } = full
  await full.requireFiles(files)

  const [without, beside]: [number[], number[]] = [[], []]
  for (let round = 0; round < IDLE_ROUNDS; round++) {
    await full.belay.settle()
    without.push(plain.editAndHook())
    await plain.belay.settle()
    beside.push(full.editAndHook())
  }
  await plain.stop()
  await peaks.stop(full)
  rmSync(full.dir, { recursive: true })
  const p95 = (samples: number[]): number => quantile(samples, 0.95)
  return [
    ['Hook without the uploads', spread(without), '', '', ''],
    ['Hook with them, unchanged', spread(beside), '', times(median(beside), median(without)), '1.2×'],
    [
      `Hook while they are first saved (${busy.length} times, the slowest ${whole(Math.max(...busy))} ms)`,
      spread(busy),
      '',
      `p95 is ${times(p95(busy), median(without))} the idle median; ${misses} missed`,
      '10×; none',
    ],
  ]
}

async function database(base: string, bytes: number, commands: number, peaks: Peaks): Promise<Row[]> {
  const shop = await new Shop(join(base, 'database')).start()
  const file = join(shop.dir, 'shop.db')
  const rows = writeDatabase(file, bytes)
  await shop.belay.call('checkpoints.create', { dir: shop.dir })
  const restic = new Restic(shop.base, shop.dir)
  await restic.save()
  const pieces = async (): Promise<Set<string>> =>
    new Set(
      shop.git(['ls-tree', '--format=%(objectname)', `${await shop.newestRef()}:belay~pieces~shop.db`]).split('\n'),
    )
  const before = { belay: shop.bytes(), restic: restic.bytes() }
  const [belayMs, resticMs]: [number[], number[]] = [[], []]
  for (let command = 0; command < commands; command++) {
    const earlier = await pieces()
    let [mark, changedMs] = ['', 0]
    shop.belay.hook(shop.dir, 'node change-row.js', () => {
      mark = changeRow(file, rows)
      changedMs = performance.now()
    })
    shop.belay.hook(shop.dir, COMMAND)
    await shop.caughtUp()
    belayMs.push(performance.now() - changedMs)
    const added = [...(await pieces()).difference(earlier)].join('\n')
    if (!shop.git(['cat-file', '--batch'], added).includes(mark)) throw new Error('The store lacks the changed row.')
    await shop.belay.settle()
    resticMs.push(await restic.save())
  }
  const growth = [megabytes(shop.bytes() - before.belay), megabytes(restic.bytes() - before.restic)] as const
  await peaks.stop(shop, restic)
  return [
    [
      `Store growth for ${commands} changes of one row in a ${whole(bytes / MB)} MB SQLite file`,
      ...growth,
      '',
      '100 MB for 50',
    ],
    ['Each of those saves', spread(belayMs), spread(resticMs), times(median(belayMs), median(resticMs)), '0.7×'],
  ]
}

async function growingLog(base: string, commands: number, peaks: Peaks): Promise<Row> {
  const shop = await new Shop(join(base, 'log')).start()
  writeLog(join(shop.dir, 'server.log'), LOG_MB)
  const writer = spawn('sh', ['-c', 'while kill -0 $PPID; do date +"%s%N,GET,/,200" >> server.log; sleep 0.01; done'], {
    cwd: shop.dir,
    stdio: 'ignore',
  })
  try {
    await shop.belay.call('checkpoints.create', { dir: shop.dir })
    const restic = new Restic(shop.base, shop.dir)
    await restic.save()
    const before = { belay: shop.bytes(), restic: restic.bytes() }
    for (let command = 0; command < commands; command++) {
      shop.editAndHook()
      await restic.save()
    }
    const each = [shop.bytes() - before.belay, restic.bytes() - before.restic].map((bytes) =>
      megabytes(bytes / commands),
    )
    await peaks.stop(shop, restic)
    return [`Store growth for each command, with a growing ${LOG_MB} MB log`, each[0] ?? '', each[1] ?? '', '', '1 MB']
  } finally {
    if (writer.kill()) await once(writer, 'exit')
  }
}

/** Big and busy data, beside restic. `scale` multiplies the uploads, the database and the number of commands. */
export async function data(base: string, scale: number): Promise<void> {
  const [files, bytes] = [Math.ceil(FULL.files * scale), FULL.bytes * scale]
  const commands = Math.max(5, Math.round(FULL.commands * scale))
  const uploads = join(base, 'uploads')
  writeUploads(uploads, files, bytes)
  console.log(`The uploads are ${whole(bytes / MB)} MB in ${whole(files)} ignored files: ${UPLOADS_MIX}.\n`)

  const peaks = new Peaks()
  // This takes minutes, so each figure is also shown as it comes.
  const shown = (...measured: Row[]): Row[] => {
    for (const row of measured) console.error(row.filter(Boolean).join(' | '))
    return measured
  }
  const first = shown(await firstSave(base, uploads, files, peaks))
  const rows: Row[] = [
    ...shown(...(await hooks(base, uploads, files, peaks))),
    ...first,
    ...shown(...(await database(base, Math.max(LEAST_DATABASE_BYTES, FULL.databaseBytes * scale), commands, peaks))),
    ...shown(await growingLog(base, commands, peaks)),
    ['Memory, at the peak', `${whole(peaks.belayMb)} MB more`, `${whole(peaks.resticMb)} MB`, '', '200 MB more'],
  ]
  printTable([['Times are median / p95', 'Belay', Restic.version(), 'Result', 'Target'], ...rows])
}
