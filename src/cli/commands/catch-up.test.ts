import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { existsSync, globSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { tryLock } from '../../core/base/state/lock.ts'
import { describeTree } from '../../testing/files.ts'
import { MB, writeLargeFile } from '../../testing/large-files.ts'
import { COMMAND, Sandbox } from '../testing/sandbox.ts'

const folderOf = (sandbox) => globSync(join(sandbox.env.BELAY_HOME, 'projects/*'))[0]
const packsOf = (sandbox) => join(folderOf(sandbox), 'store.git/objects/pack')

function hook(sandbox, command) {
  const call = { tool_name: 'Bash', tool_input: { command }, tool_use_id: 'one' }
  const input = JSON.stringify({ session_id: 's', cwd: sandbox.project, hook_event_name: 'PreToolUse', ...call })
  execFileSync(COMMAND[0], [COMMAND[1], 'hook', 'claude'], { input, env: sandbox.env, cwd: sandbox.project })
}

async function expectAllSaved(sandbox) {
  await expect.poll(async () => (await sandbox.list('--all'))[0].warnings, { timeout: 90_000 }).toEqual([])
  const isIdle = () => {
    const lock = tryLock(join(folderOf(sandbox), 'catch-up.lock'))
    lock?.release()
    return lock !== null
  }
  await expect.poll(isIdle).toBe(true)
  const [{ id }] = await sandbox.list('--all')
  await sandbox.json('restore', id, '--to', join(sandbox.base, 'copy'), '--yes')
  expect(describeTree(join(sandbox.base, 'copy'))).toEqual(describeTree(sandbox.project))
  expect(readdirSync(packsOf(sandbox)).filter((name) => name.startsWith('tmp_'))).toEqual([])
  expect(existsSync(join(folderOf(sandbox), 'incoming'))).toBe(false)
}

test('with no service, a hook saves the small files and leaves the large ones to another process', async () => {
  const sandbox = await Sandbox.added()
  await writeLargeFile(sandbox.path('dataset/one.csv'))
  sandbox.write({ note: 'work' })
  const held = tryLock(join(folderOf(sandbox), 'backlog.lock'))
  hook(sandbox, 'ls')
  const [saved] = await sandbox.list('--all')
  expect(saved).toMatchObject({ files_total: 3, warnings: [expect.stringContaining('`dataset/one.csv`')] })
  held.release()
  await expectAllSaved(sandbox)
})

test('what a killed save had stored is not stored again', async () => {
  const sandbox = await Sandbox.added()
  sandbox.write(Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [`dataset/${name}`, randomBytes(70 * MB)])))
  const bulkPacks = () =>
    readdirSync(packsOf(sandbox)).filter(
      (name) => name.endsWith('.idx') && existsSync(join(packsOf(sandbox), name.replace(/idx$/, 'keep'))),
    )
  const { child, finished } = sandbox.start([...COMMAND, 'checkpoint'])
  await expect.poll(bulkPacks, { interval: 5 }).not.toEqual([])
  child.kill('SIGKILL')
  await finished

  hook(sandbox, 'ls')
  await expectAllSaved(sandbox)
  const packs = globSync(join(packsOf(sandbox), '*.idx')).map((index) => statSync(index.replace(/idx$/, 'pack')).size)
  expect(packs.reduce((sum, size) => sum + size)).toBeLessThan(290 * MB)
})
