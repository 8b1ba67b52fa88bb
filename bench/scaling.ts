import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeProject } from './footprint.ts'
import { Belay } from './support/belay.ts'
import { median, memoryMb, printTable } from './support/measure.ts'

interface Dimension {
  readonly name: string
  readonly small: number
  readonly build: (belay: Belay, dir: string, count: number) => Promise<void>
}

const edit = (dir: string): void => appendFileSync(join(dir, 'part-0', '0.txt'), 'more\n')

const DIMENSIONS: readonly Dimension[] = [
  { name: 'files', small: 2000, build: (_, dir, count) => Promise.resolve(void writeProject(dir, count)) },
  {
    name: 'checkpoints',
    small: 100,
    async build({ call }, dir, count) {
      await call('settings.set', { dir, key: 'retention.max_checkpoints', value: 10 * count })
      for (let index = 0; index < count; index++) {
        edit(dir)
        await call('checkpoints.create', { dir })
      }
    },
  },
  {
    name: 'tasks',
    small: 100,
    async build({ call }, dir, count) {
      for (let index = 0; index < count; index++) await call('tasks.add', { dir, title: `Task ${index}` })
    },
  },
]

async function medianMs(work: () => Promise<unknown>): Promise<number> {
  const samples: number[] = []
  for (let round = 0; round < 11; round++) {
    const startedMs = performance.now()
    await work()
    samples.push(performance.now() - startedMs)
  }
  return median(samples)
}

/** A manual checkpoint, the timeline, the board and the memory held, in a service that has just started. */
async function costs(base: string, { build }: Dimension, count: number): Promise<number[]> {
  const belay = new Belay(base)
  const dir = writeProject(join(base, 'project'), 10)
  await belay.serve()
  await belay.call('projects.add', { dir })
  await build(belay, dir, count)
  await belay.stop()
  await belay.serve()
  await belay.settle()
  const found = [
    await medianMs(() => {
      edit(dir)
      return belay.call('checkpoints.create', { dir })
    }),
    await medianMs(() => belay.call('checkpoints.list', { dir, all: true })),
    await medianMs(() => belay.call('board.get', { dir })),
    memoryMb(belay.pid, 'VmRSS'),
  ]
  await belay.stop()
  return found
}

export async function scaling(base: string): Promise<void> {
  const rows = [['Ten times the', 'Checkpoint, ms', 'Timeline, ms', 'Board, ms', 'Memory, MB']]
  for (const dimension of DIMENSIONS) {
    const { name, small } = dimension
    const few = await costs(join(base, `few-${name}`), dimension, small)
    const many = await costs(join(base, `many-${name}`), dimension, 10 * small)
    const cells = few.map(
      (cost, index) => `${cost.toFixed(0)} → ${many[index]?.toFixed(0)} (${((many[index] ?? 0) / cost).toFixed(1)}×)`,
    )
    rows.push([`${name}, from ${small.toLocaleString('en-US')}`, ...cells])
  }
  printTable(rows)
}
