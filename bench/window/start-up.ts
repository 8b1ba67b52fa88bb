import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { writeProject } from '../footprint.ts'
import { Belay } from '../support/belay.ts'
import { median, printTable, quantile } from '../support/measure.ts'
import { BELAY_APP, desktopEnvironment, electronArguments, electronProgram } from './electron.ts'

const ROUNDS = 7
/** Chromium fills its code cache over a page's first loads. */
const WARM_UPS = 3
const WARM_UP_STAY_MS = 1000
const GIVE_UP_MS = 30_000

const EMPTY_APP = {
  'package.json': JSON.stringify({ name: 'empty', main: 'main.cjs' }),
  'index.html': '<!doctype html><p id="empty">Empty</p>',
  'main.cjs': `const { app, BrowserWindow } = require('electron')
app.whenReady().then(() => new BrowserWindow({ width: 1280, height: 800 }).loadFile('index.html'))`,
}

/** Milliseconds from starting the process to the frame that the probe waits for. */
async function timeLaunch(app: string, env: NodeJS.ProcessEnv, stayMs: number): Promise<number> {
  const program = electronProgram()
  const startedMs = Date.now()
  const child = spawn(program, electronArguments(app), {
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
    timeout: GIVE_UP_MS,
  })
  const exited = once(child, 'exit')
  try {
    for await (const line of createInterface(child.stdout)) {
      if (!line.startsWith('painted ')) continue
      await sleep(stayMs)
      return Number(line.slice('painted '.length)) - startedMs
    }
    throw new Error(`${app} painted nothing. It needs a display.`)
  } finally {
    child.kill()
    await exited
  }
}

export async function startUp(base: string): Promise<void> {
  const belay = new Belay(base)
  belay.command(writeProject(join(base, 'project'), 100), 'add')
  const emptyApp = join(base, 'empty')
  mkdirSync(emptyApp)
  for (const [name, text] of Object.entries(EMPTY_APP)) writeFileSync(join(emptyApp, name), text)

  const env = desktopEnvironment(belay)
  const empty: number[] = []
  const ours: number[] = []
  for (let round = 0; round < WARM_UPS + ROUNDS; round++) {
    const stayMs = round < WARM_UPS ? WARM_UP_STAY_MS : 0
    empty.push(await timeLaunch(emptyApp, env, stayMs))
    ours.push(await timeLaunch(BELAY_APP, env, stayMs))
  }
  const row = (name: string, pick: (samples: number[]) => number): string[] => [
    name,
    pick(ours).toFixed(0),
    pick(empty).toFixed(0),
    (pick(ours) / pick(empty)).toFixed(2),
  ]
  printTable([
    ['From launch to paint', "Belay's timeline, ms", 'An empty window, ms', 'Ratio'],
    row(`Median of ${ROUNDS}`, (samples) => median(samples.slice(WARM_UPS))),
    row('Slowest of them', (samples) => quantile(samples.slice(WARM_UPS), 1)),
    row('The first launch, with no caches', ([first = NaN]) => first),
  ])
}
