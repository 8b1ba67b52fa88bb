import { expect, test } from 'vitest'
import { expectFailure, Sandbox } from '../testing/sandbox.ts'

test('revert asks first, lists conflicts as paths, and exits with 3', async () => {
  const box = await Sandbox.added()
  expectFailure(await box.run('revert', 'latest', '--yes'), 1, /delete every file.*belay restore/s)
  box.write({ 'a.txt': 'changed\n', 'src/b.txt': 'changed\n' })
  await box.json('checkpoint')
  box.write({ 'a.txt': 'later\n' })
  expectFailure(await box.run('revert', 'latest', '--json'), 1, /~ src\/b\.txt.*conflict.*a\.txt.*same lines.*--yes/s)

  const { code, stdout } = await box.run('revert', 'latest', '--yes', '--json')
  expect(code).toBe(3)
  expect(JSON.parse(stdout)).toMatchObject({ restored: ['src/b.txt'], deleted: [], kept: [], conflicts: ['a.txt'] })
  expect([box.read('a.txt'), box.read('src/b.txt')]).toEqual(['later\n', 'two\n'])
})

test("--task takes out a task's changes, in the paths that are named", async () => {
  const box = await Sandbox.added()
  await box.json('task', 'add', 'Tidy', '--id', 'T')
  expectFailure(await box.run('revert', '--task', 'T', '--yes'), 1, /no snapshot from when/)
  await box.json('task', 'start', 'T')
  box.write({ 'a.txt': 'changed\n', 'src/b.txt': 'changed\n' })
  await box.json('task', 'done', 'T')
  const { stdout } = await box.run('revert', '--task', 'T', '--yes', '--json', '--', 'src')
  expect(JSON.parse(stdout)).toMatchObject({ restored: ['src/b.txt'], conflicts: [] })
  expect([box.read('a.txt'), box.read('src/b.txt')]).toEqual(['changed\n', 'two\n'])
})

test('a checkpoint from before a destructive command points to restore', async () => {
  const box = await Sandbox.added()
  await box.run('guard', '--', 'rm', '-rf', 'src')
  expect((await box.run('revert', 'latest', '--dry-run')).stdout).toMatch(/probably.*belay restore checkpoint_/s)
})
