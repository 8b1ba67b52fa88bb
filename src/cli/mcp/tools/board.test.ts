import { expect, test } from 'vitest'
import { Sandbox } from '../../testing/sandbox.ts'
import { startMcp } from '../testing/mcp-client.ts'

test('an agent adds, moves and reads tasks, and runs the status check', async () => {
  const sandbox = await Sandbox.added()
  const { ask, refusal } = await startMcp(sandbox)
  await ask('task_add', { title: 'Parse', id: 'A' })
  expect(await ask('task_add', { title: 'Test', blocked_by: ['A'] })).toMatch(/blocked/)
  await ask('task_update', { id: 'A', status: 'in_progress', long_running: true })
  expect(await sandbox.json('tasks')).toMatchObject([
    { status: 'in_progress', long_running: true },
    { status: 'blocked' },
  ])
  await ask('task_update', { id: 'A', status: 'completed' })
  expect(await ask('tasks')).toMatch(/pending +Test/)
  expect(await ask('status')).toMatch(/Tasks: 1\/2 complete[^]*Next: report/)
  expect(await ask('handoff')).toMatch(/1\. Start T-001: Test/)
  expect(await refusal('task_update', { id: 'B' })).toMatch(/no task B/)
})
