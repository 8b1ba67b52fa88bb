import { expect, test } from 'vitest'
import type { Metadata } from '../../shared/snapshots.ts'
import type { Task } from '../../shared/tasks.ts'
import { expectFailure, Sandbox } from '../testing/sandbox.ts'

test('tasks move between states, and a blocked one waits for its blockers', async () => {
  const box = await Sandbox.added()
  const { id } = await box.json<Task>('task', 'add', 'Parse')
  await box.json('task', 'add', 'Lex', '--id', 'lex')
  expect(await box.json('task', 'add', 'Ship', '--blocked-by', `${id},lex`)).toMatchObject({ status: 'blocked' })
  expect(await box.json('task', 'start', id)).toMatchObject({ status: 'in_progress' })
  await box.json('task', 'fail', id, '--note', 'Tests are red')
  expect(await box.json('tasks')).toMatchObject([
    { id, title: 'Parse', status: 'failed', source: expect.any(String), blocked_by: [], note: 'Tests are red' },
    { id: 'lex', status: 'pending', note: null },
    { status: 'blocked', blocked_by: [id, 'lex'] },
  ])
  await box.json('task', 'done', id)
  await box.json('task', 'done', 'lex')
  expect((await box.run('tasks')).stdout).toMatch(/pending +Ship$/m)
  expectFailure(await box.run('task', 'done', 'nope', '--json'), 1, /nope/)
})

test('tasks count from one command to the next, each only once', async () => {
  const box = await Sandbox.added()
  await box.json('config', 'set', 'triggers.task_count.threshold', '2')
  for (const id of ['a', 'b']) await box.json('task', 'add', 'Work', '--id', id)
  for (const id of ['a', 'a']) await box.json('task', 'done', id)
  expect(await box.triggers()).toEqual(['baseline'])
  await box.json('task', 'done', 'b')
  expect(await box.list()).toMatchObject([{ trigger: 'task_count', risk_score: 0.5, tasks_completed: 2 }, {}])
})

test('a stage names its checkpoints, and its completion is a milestone', async () => {
  const box = await Sandbox.added()
  await box.json('stage', 'start', 'design')
  const made = await box.json<Metadata>('checkpoint')
  expect(made).toMatchObject({ stage: 'design', id: `${made.git_tag}_design` })
  expect(await box.json('show', made.git_tag!)).toMatchObject({ id: made.id })
  expect(await box.json('stage', 'complete', 'design')).toMatchObject({
    checkpoint: { trigger: 'stage_completion', stage: 'design', risk_score: 0.8, priority: 'high', milestone: true },
  })
})
