import { execFileSync } from 'node:child_process'
import { renameSync, truncateSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { stateLabel } from '../../shared/projects.ts'
import { pathWord } from '../../shared/shell-word.ts'
import { ScriptedAgent } from '../../testing/agent.ts'
import { Engine } from '../../testing/engine.ts'
import { commitAll, git } from '../../testing/files.ts'

const MB = 1024 * 1024

/** A project whose file size limit is 1 MB, with these files of so many megabytes. */
async function withLargeFiles(sizes) {
  const engine = await Engine.added({ 'a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': 'c\n' })
  await engine.set('files.max_file_mb', 1)
  for (const [path, megabytes] of Object.entries(sizes)) engine.write({ [path]: Buffer.alloc(megabytes * MB, 1) })
  await engine.settle()
  return engine
}

const messages = async (engine) => (await engine.call('project.summary')).problems.map(({ message }) => message)
const deletions = (engine) => engine.notices.filter(({ kind }) => kind === 'deletion')

describe('a path that is left out and not generated', () => {
  test('is named with its size, and the project is only partly protected', async () => {
    const engine = await withLargeFiles({ 'small.bin': 2, 'db/dump.sql': 3 })
    engine.write({ 'package.json': '{}', 'node_modules/x/index.js': '', 'debug.log': 'x' })
    await engine.set('files.exclude', ['*.log'])
    await engine.settle()
    await engine.close()

    expect(await messages(engine)).toEqual([
      '`db/dump.sql` (3.0 MB) is not saved.',
      '`small.bin` (2.0 MB) is not saved.',
    ])
    const summary = await engine.call('project.summary')
    expect([summary.state, stateLabel(summary)]).toEqual(['needs_attention', 'Partly protected'])
    expect(await engine.call('coverage.get')).toMatchObject({ protected: true, unsaved_total: 2 })
    expect((await engine.call('board.check')).markdown).toMatch(/## Not Saved\n\n- `db\/dump.sql` \(3.0 MB\)/)
  })

  test('shows its new size when it grows, without a new snapshot', async () => {
    const engine = await withLargeFiles({ 'dump.sql': 2 })
    const before = await engine.settle()
    truncateSync(engine.path('dump.sql'), 5 * MB)
    expect((await engine.settle()).id).toBe(before.id)
    expect(await messages(engine)).toEqual(['`dump.sql` (5.0 MB) is not saved.'])
  })

  test('is saved once it is included', async () => {
    const engine = await withLargeFiles({ 'dump.sql': 2 })
    await engine.call('coverage.include', { path: 'dump.sql' })
    expect((await engine.call('project.summary')).state).toBe('protected')
    expect(engine.saved(await engine.checkpoint())).toContain('dump.sql')
  })

  test('is settled by leaving it out even if git tracks it, and may then go without a notification', async () => {
    const engine = await withLargeFiles({ 'dump.sql': 2 })
    git(engine.dir, 'init')
    git(engine.dir, 'add', 'dump.sql')
    await engine.call('coverage.exclude', { path: 'dump.sql' })
    expect((await engine.call('project.summary')).state).toBe('protected')
    engine.remove('dump.sql')
    await engine.settle()
    expect(deletions(engine)).toEqual([])
  })

  const ODD_NAMES = ['*', 'a?b', '[a]xb', '!axb', '#a', 'axb  ', 'a\nb', 'a\rb', 'a\\', "-it's `x`  $HOME"]
  test.skipIf(process.platform === 'win32')('is left out by exactly its own name', async () => {
    const engine = await withLargeFiles(Object.fromEntries([...ODD_NAMES, 'axb'].map((name) => [name, 2])))
    for (const [index, path] of ODD_NAMES.entries()) {
      const { unsaved_total } = await engine.call('coverage.exclude', { path })
      expect([path, unsaved_total]).toEqual([path, ODD_NAMES.length - index])
      const echoed = execFileSync('bash', ['-c', `printf %s ${pathWord(path, 'linux')}`], { encoding: 'utf8' })
      expect(echoed.replace(/^\.\//, '')).toBe(path)
    }
    await engine.close()
    expect(await messages(engine)).toEqual(['`axb` (2.0 MB) is not saved.'])
  })

  test('cannot be left out if it does not exist', async () => {
    const engine = await withLargeFiles({})
    await expect(engine.call('coverage.exclude', { path: 'typo' })).rejects.toMatchObject({ kind: 'not_found' })
  })
})

describe('the user is told once when such a path', () => {
  const shrinkTo = (bytes) => (engine) => truncateSync(engine.path('dump.sql'), bytes)
  const replace = (engine) => {
    engine.write({ 'other.bin': Buffer.alloc(2 * MB) })
    engine.remove('dump.sql')
  }
  test.each([
    ['vanishes', (engine) => engine.remove('dump.sql'), '`dump.sql` (6.0 MB) was not saved'],
    ['vanishes while another arrives', replace, '`dump.sql` (6.0 MB) was not saved'],
    ['is emptied', shrinkTo(0), '`dump.sql` shrank from 6.0 MB to 0 B'],
    ['shrinks to under the limit', shrinkTo(1024), '`dump.sql` shrank from 6.0 MB to 1.0 KB'],
    ['shrinks and stays over the limit', shrinkTo(2 * MB), '`dump.sql` shrank from 6.0 MB to 2.0 MB'],
  ])('%s', async (_, damage, words) => {
    const engine = await withLargeFiles({ 'dump.sql': 6 })
    await engine.close()
    damage(engine)
    await engine.settle()
    engine.advanceMinutes(2)
    await engine.settle()
    expect(deletions(engine).map(({ body }) => body)).toEqual([expect.stringContaining(words)])
    expect(await engine.call('losses.list')).toMatchObject([{ state: 'open', recoverable: 0, unrecoverable: 1 }])
  })

  test('shrinks little by little, but not when it is only moved', async () => {
    const engine = await withLargeFiles({ 'old.sql': 6 })
    renameSync(engine.path('old.sql'), engine.path('dump.sql'))
    for (const megabytes of [5, 4]) {
      shrinkTo(megabytes * MB)(engine)
      await engine.settle()
    }
    expect(deletions(engine)).toEqual([])
    shrinkTo(3 * MB)(engine)
    await engine.settle()
    expect(deletions(engine)).toMatchObject([{ title: '1 unsaved path shrank in shop', is_final: true }])
  })
})

describe('an ignored folder over the limit', () => {
  async function withLargeFolder({ isEntered = false } = {}) {
    const engine = new Engine({ '.gitignore': 'data/\n', 'a.txt': 'a\n', 'data/README': 'x'.repeat(1024) })
    commitAll(engine.dir)
    if (isEntered) git(engine.dir, 'add', '--force', 'data/README')
    await engine.add()
    await engine.set('files.max_folder_files', 10)
    for (let index = 1; index < 60; index++)
      engine.write({ [`data/runs/${index < 15 ? 'new' : 'old'}/${index}`]: String(index).padEnd(1024) })
    await engine.checkpoint()
    return engine
  }

  test.each([false, true])('is named once, with its size (it has a tracked file: %s)', async (isEntered) => {
    const engine = await withLargeFolder({ isEntered })
    expect(await messages(engine)).toEqual(['`data/` (60 KB) is not saved.'])
    await engine.call('coverage.exclude', { path: 'data' })
    expect(await messages(engine)).toEqual([])
  })

  test.each([
    ['old', '15 KB'],
    ['', '1.0 KB'],
  ])('is reported when a script deletes data/runs/%s', async (inner, left) => {
    const engine = await withLargeFolder()
    engine.write({ 'clean.sh': `rm -rf data/runs/${inner}` })
    await new ScriptedAgent(engine).run('sh clean.sh')
    await engine.checkpoint()
    expect(deletions(engine)).toMatchObject([{ body: expect.stringContaining(`shrank from 60 KB to ${left}`) }])
  })

  test('that shrank gets back what an older copy has, and keeps what is left of it', async () => {
    const engine = await withLargeFolder()
    await engine.set('files.max_folder_files', 100)
    await engine.checkpoint()
    await engine.set('files.max_folder_files', 10)
    await engine.checkpoint()
    engine.write({ 'data/README': 'newer' })
    engine.remove('data/runs')
    await engine.checkpoint()
    const { restored, kept } = await engine.call('restore.apply', { request: { action: 'recover', id: 'latest' } })
    expect([restored.length, engine.read('data/README')]).toEqual([59, 'newer'])
    expect(kept).toEqual([{ path: 'data/', reason: 'Its latest content was not saved' }])
  })

  test('is not reported as unsaved when it was saved for the command that deleted from it', async () => {
    const engine = await withLargeFolder()
    await new ScriptedAgent(engine).run('rm -rf data/runs/old')
    await engine.checkpoint()
    expect(await engine.call('losses.list')).toMatchObject([{ recoverable: 45, unrecoverable: 0 }])
  })
})
