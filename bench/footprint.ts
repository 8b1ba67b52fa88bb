import { execFileSync } from 'node:child_process'
import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Belay } from './support/belay.ts'
import { cpuMs, memoryMb } from './support/measure.ts'

const IDLE = { projects: 10, files: 500, settleMs: 45_000, measureMs: 60_000 }

export function writeProject(dir: string, files: number): string {
  for (let index = 0; index < files; index++) {
    mkdirSync(join(dir, `part-${index % 50}`), { recursive: true })
    writeFileSync(join(dir, `part-${index % 50}`, `${index}.txt`), `line ${index}\n`.repeat(20))
  }
  return dir
}

export async function idle(base: string): Promise<void> {
  const belay = new Belay(base)
  await belay.serve()
  for (let index = 0; index < IDLE.projects; index++) {
    const dir = writeProject(join(base, `project-${index}`), IDLE.files)
    execFileSync(
      'sh',
      ['-c', 'git init -q && git add -A && git -c user.name=Bench -c user.email=bench@localhost commit -qm Start'],
      { cwd: dir, env: belay.env },
    )
    await belay.call('projects.add', { dir })
  }
  await sleep(IDLE.settleMs)
  const before = cpuMs(belay.pid)
  await sleep(IDLE.measureMs)
  const share = (100 * (cpuMs(belay.pid) - before)) / IDLE.measureMs
  console.log(
    `Idle with ${IDLE.projects} git projects: ${share.toFixed(2)}% of one core, and ${memoryMb(belay.pid, 'VmRSS').toFixed(0)} MB.\n`,
  )
  await belay.stop()
}

export async function largeFile(base: string): Promise<void> {
  const belay = new Belay(base)
  const dir = writeProject(join(base, 'project'), 10)
  const file = join(dir, 'data.bin')
  await belay.serve()
  await belay.call('projects.add', { dir })
  await belay.call('settings.set', { dir, key: 'files.include', value: ['data.bin'] })
  await belay.call('project.pause', { dir, paused: true })
  // Half of it compresses, and half does not.
  execFileSync('sh', ['-c', '(yes line | head -c 512M; head -c 512M /dev/urandom) > data.bin'], { cwd: dir })
  const beforeMb = memoryMb(belay.pid, 'VmRSS')

  const startedMs = performance.now()
  const { id } = await belay.call('checkpoints.create', { dir })
  const savedMs = performance.now()
  rmSync(file)
  await belay.call('restore.apply', { dir, request: { action: 'restore', id } })
  const seconds = [savedMs - startedMs, performance.now() - savedMs].map((tookMs) => (tookMs / 1000).toFixed(1))
  const moreMb = memoryMb(belay.pid, 'VmHWM') - beforeMb
  console.log(
    `A file of ${statSync(file).size / 2 ** 30} GB: saved in ${seconds[0]} s and restored in ${seconds[1]} s, in at most ${moreMb.toFixed(0)} MB more.\n`,
  )
  await belay.stop()
}
