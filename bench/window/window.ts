import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { writeProject } from '../footprint.ts'
import { Belay } from '../support/belay.ts'
import { printTable } from '../support/measure.ts'
import { CASES, edit, TIMELINE, type Case } from './cases.ts'
import { closeAndWeigh, MEMORY_HEAD } from './memory.ts'
import { startUp } from './start-up.ts'
import { WatchedApp, type Stall } from './watched-app.ts'

const describe = ({ pageMs, mainMs }: Stall): string => `${pageMs?.toFixed(0) ?? '< 50'} / ${mainMs.toFixed(0)}`

async function runCase(base: string, { name, build, steps }: Case): Promise<{ stalls: string[]; memory: string[] }> {
  const belay = new Belay(base)
  const dir = writeProject(join(base, 'project'), 10)
  belay.command(dir, 'add')
  await build(belay, dir)

  const app = await WatchedApp.launch(belay)
  try {
    const stalls = [name]
    for (const step of [steps.Open, steps.Scroll, steps.Search, steps.Select]) {
      await step(app)
      stalls.push(describe(await app.takeStall()))
    }
    edit(dir)
    await belay.call('checkpoints.create', { dir, description: 'One more' })
    await app.waitFor(`${TIMELINE} [role=option]`, 'One more')
    stalls.push(describe(await app.takeStall()))
    return { stalls, memory: [name, ...(await closeAndWeigh(app))] }
  } finally {
    await app.electron.close()
  }
}

export async function window(base: string): Promise<void> {
  await startUp(join(base, 'start-up'))
  const stalls = [['Longest task, ms: page / main process', 'Open', 'Scroll', 'Search', 'Select', 'A new save']]
  const memory = [MEMORY_HEAD]
  for (const [index, each] of CASES.entries()) {
    const found = await runCase(join(base, `case-${index}`), each)
    stalls.push(found.stalls)
    memory.push(found.memory)
  }
  printTable(stalls)
  printTable(memory)
}

if (import.meta.main) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), 'belay-bench-')))
  await window(base).finally(() => rmSync(base, { recursive: true, force: true, maxRetries: 5 }))
}
