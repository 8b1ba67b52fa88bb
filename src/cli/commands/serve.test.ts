import { expect, test } from 'vitest'
import type { Metadata, SnapshotDetail } from '../../shared/snapshots.ts'
import { expectFailure, lines, Sandbox, type Files } from '../testing/sandbox.ts'

const FILE = 'config/auto_checkpoint.yaml'
// Each look starts a process, so looking more often only slows the service down.
const eventually = <Value>(look: () => Promise<Value>) => expect.poll(look, { interval: 400 })

async function served(files?: Files) {
  const box = new Sandbox(files)
  const service = await box.serve()
  await box.json('add')
  return { box, service }
}

/** A second project that does get its checkpoint shows that enough time has passed for one. */
async function waitForWitness(box: Sandbox) {
  box.write({ '../witness/a.txt': '' })
  await box.json('add', '../witness')
  box.write({ '../witness/a.txt': lines(100) })
  await eventually(() => box.triggers('-C', '../witness')).toContain('file_changes')
}

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'] as const)(
  'serve prints only `ready`, and %s ends it cleanly',
  async (signal) => {
    const service = await new Sandbox().serve()
    service.child.kill(signal)
    expect(await service.finished).toMatchObject({ code: 0, stdout: 'ready\n', stderr: '' })
  },
)

test('a second service names the first, and a killed one blocks nothing', async () => {
  const { box, service } = await served()
  expectFailure(await box.run('serve'), 1, new RegExp(String(service.child.pid)))
  service.child.kill('SIGKILL')
  await service.finished
  await box.json('checkpoint')
  await box.serve()
  expect(await box.triggers()).toEqual(['manual', 'baseline'])
})

test('99 lines are autosaved and the 100th takes a checkpoint, which restores and undoes', async () => {
  const { box } = await served()
  box.write({ 'new.txt': lines(99) })
  await eventually(() => box.list('--all')).toMatchObject([
    { id: expect.stringMatching(/^autosave_/), kind: 'autosave', trigger: 'autosave', risk_score: 0, git_tag: null },
    { trigger: 'baseline' },
  ])
  box.write({ 'new.txt': lines(100) })
  await eventually(() => box.list()).toMatchObject([
    { trigger: 'file_changes', risk_score: 0.5, lines_changed: 100, reason: '100 lines changed in 1 file' },
    { trigger: 'baseline' },
  ])
  await eventually(async () => (await box.json<SnapshotDetail>('show', 'latest')).archive).toMatch(/\.tar\.gz$/)

  const baseline = (await box.list()).at(-1)!
  expect(await box.json('restore', baseline.id, '--yes')).toMatchObject({ deleted: ['new.txt'] })
  await waitForWitness(box)
  expect(await box.triggers()).toEqual(['pre_restore', 'file_changes', 'baseline'])
  await box.json('undo', '--yes')
  expect(box.read('new.txt')).toBe(lines(100))
})

test('time takes a checkpoint only when something changed', async () => {
  const { box } = await served()
  await box.json('config', 'set', 'triggers.time_elapsed.threshold_minutes', '0.01')
  await waitForWitness(box)
  expect(await box.triggers()).toEqual(['baseline'])
  box.write({ 'a.txt': 'changed\n' })
  await eventually(() => box.list()).toMatchObject([{ trigger: 'time_elapsed', risk_score: 0.3 }, {}])
})

test('five tasks and a stage each take a checkpoint', async () => {
  const { box } = await served()
  for (const id of ['1', '2', '3', '4', '5']) {
    await box.json('task', 'add', 'Work', '--id', id)
    await box.json('task', 'done', id)
  }
  await box.json('stage', 'complete', 'build')
  expect(await box.list()).toMatchObject([
    { trigger: 'stage_completion' },
    { trigger: 'task_count', tasks_completed: 5 },
    { trigger: 'baseline' },
  ])
})

test('a pause stops every automatic save, until it is lifted or the service restarts', async () => {
  const { box, service } = await served()
  await box.json('config', 'checkpoint', 'disable')
  box.write({ 'new.txt': lines(150) })
  await waitForWitness(box)
  expect(await box.triggers('--all')).toEqual(['baseline'])
  await box.json('config', 'checkpoint', 'enable')
  await eventually(() => box.triggers()).toEqual(['file_changes', 'baseline'])

  await box.json('config', 'checkpoint', 'disable')
  service.child.kill()
  await service.finished
  await box.serve()
  expect(await box.json('projects')).toMatchObject([{ state: 'protected' }, { state: 'protected' }])
})

test('DISABLE_CHECKPOINTS holds saves back, and the next service notices what it missed', async () => {
  const box = await Sandbox.added()
  box.write({ 'new.txt': lines(150) })
  const service = await box.serve({ DISABLE_CHECKPOINTS: 'true' })
  expect(await box.json('stage', 'complete', 'build')).toMatchObject({ checkpoint: null })
  expect(await box.json('projects')).toMatchObject([{ state: 'paused', off_switch: 'environment' }])
  service.child.kill()
  expect((await service.finished).stderr).toContain('DISABLE_CHECKPOINTS')
  expect(await box.triggers('--all')).toEqual(['baseline'])

  await box.serve()
  await eventually(() => box.list()).toMatchObject([{ trigger: 'file_changes', lines_changed: 150 }, {}])
})

test('an edit of the settings file applies at once, and a bad value leaves it in force', async () => {
  const { box } = await served({ [FILE]: 'enabled: true\n' })
  box.write({ [FILE]: 'triggers:\n  file_changes:\n    threshold: 10\n', 'a.txt': lines(12) })
  await eventually(() => box.triggers()).toEqual(['file_changes', 'baseline'])
  box.write({ [FILE]: 'triggers:\n  file_changes:\n    threshold: -1\n', 'b.txt': lines(12) })
  await eventually(() => box.triggers()).toEqual(['file_changes', 'file_changes', 'baseline'])
  expect((await box.run('config', 'get')).stderr).toMatch(/line 3: triggers\.file_changes\.threshold must be/)
  expect(await box.json('projects')).toMatchObject([{ state: 'needs_attention' }])
})

test('a mass deletion is reported, and `latest` is the state before it', async () => {
  const files = Object.fromEntries(Array.from({ length: 25 }, (_, index) => [`data/${index}.csv`, lines(10)]))
  const { box, service } = await served({ ...files, 'a.txt': 'one\n' })
  box.write({ 'a.txt': 'autosaved\n' })
  await eventually(() => box.triggers('--all')).toEqual(['autosave', 'baseline'])
  box.remove('data')
  await eventually(() => box.triggers()).toEqual(['destructive_op', 'baseline'])
  await expect.poll(service.output).toMatch(/25 files/)
  await box.json('restore', 'latest', '--yes')
  expect([box.read('data/24.csv'), box.read('a.txt')]).toEqual([lines(10), 'autosaved\n'])
})

test('`latest` includes autosaved work after a deletion that nothing has noticed yet', async () => {
  const { box, service } = await served()
  box.write({ 'a.txt': 'autosaved\n' })
  await eventually(() => box.triggers('--all')).toEqual(['autosave', 'baseline'])
  service.child.kill()
  await service.finished
  box.remove('.')
  await box.json('restore', 'latest', '--yes')
  expect(box.read('a.txt')).toBe('autosaved\n')
})

test('a deleted project is restored, and watched again', async () => {
  const { box } = await served()
  box.remove('.')
  await eventually(() => box.json('projects')).toMatchObject([{ state: 'missing' }])
  await box.json('restore', 'latest', '--yes')
  expect([box.read('a.txt'), box.read('src/b.txt')]).toEqual(['one\n', 'two\n'])
  box.write({ 'src/new.txt': lines(100) })
  await eventually(() => box.json<Metadata>('show', 'latest')).toMatchObject({ trigger: 'file_changes' })
})

test('a worktree made while the service runs gets checkpoints of its own', async () => {
  const box = new Sandbox()
  box.commitAll()
  await box.json('add')
  await box.serve()
  box.git('worktree', 'add', '-q', '../outer')
  await eventually(() => box.triggers('-C', '../outer')).toEqual(['baseline'])
  box.write({ '../outer/new.txt': lines(100) })
  await eventually(() => box.triggers('-C', '../outer')).toEqual(['file_changes', 'baseline'])
  expect(await box.triggers()).toEqual(['baseline'])
})
