import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { git } from '../../testing/files.ts'
import { expectFailure, Sandbox } from '../testing/sandbox.ts'

test('a restore points to the saved history, which asks before it creates .git', async () => {
  const box = await Sandbox.added()
  git(box.project, 'init')
  git(box.project, 'add', '.')
  git(box.project, 'commit', '-m', 'Start')
  const before = git(box.project, 'log', '--all')
  await box.json('checkpoint')
  for (const name of ['.git', 'a.txt']) rmSync(join(box.project, name), { recursive: true })

  expect((await box.run('restore', 'latest', '--yes')).stdout).toMatch(/1 branch.*belay git-history restore/s)
  expectFailure(await box.run('git-history', 'restore'), 1, /Create \.git.*--yes/s)
  expect(await box.json('git-history', 'restore', '--dry-run')).toMatchObject({ creates_repository: true })
  expect(existsSync(join(box.project, '.git'))).toBe(false)
  await box.json('git-history', 'restore', '--yes')
  expect(git(box.project, 'log', '--all')).toBe(before)
})
