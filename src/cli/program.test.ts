import { existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { expectFailure, lines, Sandbox } from './testing/sandbox.ts'

test('help and the version need no project and create no data', async () => {
  const box = new Sandbox()
  expect(await box.run('--version')).toMatchObject({ code: 0, stdout: `${manifest.version}\n`, stderr: '' })
  expect(await box.json('--version')).toBe(manifest.version)
  expect(await box.run('restore', '--help')).toMatchObject({ code: 0, stdout: expect.stringContaining('Examples:') })
  expect(existsSync(join(box.base, 'data'))).toBe(false)
})

test.each([
  [['restor'], /Did you mean restore/],
  [['list', '--bogus'], /unknown option '--bogus'/],
  [['show'], /missing required argument/],
  [['show', 'latest', 'extra'], /too many arguments/],
  [['export', 'latest'], /--output/],
  [['restore'], /No checkpoint was named/],
  [['restore', 'latest', '--list'], /--list takes no checkpoint/],
  [['restore', 'latest', '--to', ''], /must not be empty/],
  [['-C', '', 'list'], /must not be empty/],
  [['activity', '-n', 'many'], /whole number/],
  [['config', 'checkpoint', 'off'], /unknown command/],
])('wrong usage exits with 2: %j', async (args, cause) => {
  expectFailure(await new Sandbox().run('--json', ...args), 2, cause)
})

test('outside a project, the error says how to add one', async () => {
  expectFailure(await new Sandbox().run('list', '--json'), 1, /belay add/)
})

test('a missing git gets a clear message', async () => {
  const box = new Sandbox()
  expectFailure(await box.runAt({ env: { PATH: box.base } }, 'add', '--json'), 1, /install git/i)
})

test('the shared options work in any position, but are not picked out of a value', async () => {
  const box = await Sandbox.added()
  const after = await box.runAt({ cwd: box.base }, 'config', '-C', 'shop', 'get', 'enabled', '-C', 'src', '--json')
  expect(after).toMatchObject({ code: 0, stdout: 'true\n', stderr: '' })
  expect(await box.json('checkpoint', '-m', '-Cleaned up')).toMatchObject({ description: '-Cleaned up' })
})

test('a relative BELAY_HOME and a project reached through a symlink both work', async () => {
  const box = await Sandbox.added()
  symlinkSync(box.project, join(box.base, 'link'))
  const listed = await box.runAt({ cwd: box.base, env: { BELAY_HOME: 'data' } }, '-C', 'link/src', 'list', '--json')
  expect(JSON.parse(listed.stdout)).toMatchObject([{ root: box.project }])
})

test('large output arrives whole, and a reader that leaves early causes no error', async () => {
  const box = await Sandbox.added()
  box.write({ 'big.txt': lines(100_000) })
  expect((await box.run('diff', 'latest')).stdout.endsWith('+line 99999\n')).toBe(true)
  expect(await box.shell('set -o pipefail; belay diff latest | head -1')).toMatchObject({ code: 0, stderr: '' })
})

test('names and descriptions cannot send controls to a terminal', async () => {
  const box = await Sandbox.added()
  box.write({ 'odd\u001b[2J\r.txt': 'x\n' })
  await box.json('checkpoint', '-m', 'Tidy\u001b]0;title\u0007 up\nnow')
  const { stdout } = await box.run('show', 'latest')
  expect(stdout).toContain('odd\\x1b[2J\\r.txt')
  expect(stdout).toContain('Tidy up now')
  expect(stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u)
})
