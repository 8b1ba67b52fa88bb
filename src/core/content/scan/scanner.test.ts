import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { Engine, LOW_LIMITS } from '../../../testing/engine.ts'
import { injectFault, intercept } from '../../../testing/faults.ts'
import { commitAll, describeTree, git, manyFiles, writeFiles } from '../../../testing/files.ts'

test('ignored files are saved; dependencies, build output and big ignored folders are left out, each with a reason', async () => {
  const engine = new Engine({
    '.gitignore': '.env\ndist/\nlocal/\ndump/\n[broken\n',
    '.env': 'KEY=1',
    'package.json': '{}',
    'local/app.db': 'rows',
    'build/script.sh': 'not ignored, so it may be real work',
    'dist/app.js': '',
    'web/node_modules/x/index.js': '',
    'py/pyvenv.cfg': '',
    'cache/CACHEDIR.TAG': 'Signature: 8a477f597d28d172789f06886806bc55',
    ...manyFiles(1001, 'dump'),
  })
  git(engine.dir, 'init')
  execFileSync('mkfifo', [engine.path('pipe')])
  await engine.add(LOW_LIMITS)
  expect(engine.saved((await engine.list())[0])).toEqual([
    '.env',
    '.gitignore',
    'build/script.sh',
    'local/app.db',
    'package.json',
  ])
  const generated = expect.stringContaining('generated again')
  expect(await engine.leftOut()).toEqual({
    '.git': "Git's own data",
    cache: generated,
    dist: generated,
    py: generated,
    'web/node_modules': generated,
    dump: expect.stringContaining('max_folder_files'),
    pipe: expect.stringContaining('special'),
  })
})

test('a tracked file is never left out for its name', async () => {
  const engine = new Engine({
    '.gitignore': 'dist/\n',
    'package.json': '{}',
    'dist/kept.js': 'k',
    'dist/built.js': 'b',
    'node_modules/patched/index.js': 'p',
  })
  commitAll(engine.dir)
  git(engine.dir, 'add', '--force', 'dist/kept.js')
  await engine.add()
  expect(engine.saved((await engine.list())[0])).toEqual([
    '.gitignore',
    'dist/kept.js',
    'node_modules/patched/index.js',
    'package.json',
  ])
})

test('an include pattern reaches into a left-out folder, and beats the size limit and exclude', async () => {
  const engine = await Engine.added({
    'node_modules/mine/a.js': 'a',
    'node_modules/other/b.js': 'b',
    'big [1].bin': 'x'.repeat(2000),
    'a.log': '',
  })
  await engine.set('files.max_file_mb', 0.001)
  await engine.set('files.exclude', ['*.log'])
  expect(engine.saved(await engine.checkpoint())).toEqual([])
  await engine.set('files.include', ['node_modules/mine/'])
  for (const path of ['big [1].bin', 'a.log']) await engine.call('coverage.include', { path })
  expect(engine.saved(await engine.checkpoint())).toEqual(['a.log', 'big [1].bin', 'node_modules/mine/a.js'])
})

test('a path that becomes left out is announced, and does not count as deleted', async () => {
  const engine = await Engine.added({ '.gitignore': 'data/\n', ...manyFiles(30, 'data') }, LOW_LIMITS)
  engine.write(manyFiles(1001, 'data'))
  expect(await engine.settle()).toMatchObject({ trigger: 'autosave', files_deleted: 0 })
  expect(engine.notices).toMatchObject([{ kind: 'lost_protection', title: 'data is no longer saved' }])
  expect(await engine.call('changes.patch', { from: 'latest', to: 'now' })).toBe('')
})

test('nested repositories and submodules are saved, without their git data', async () => {
  const engine = new Engine({ 'empty-repo/a.txt': 'a', 'repo/b.txt': 'b', '../lib/c.txt': 'c' })
  commitAll(join(engine.base, 'lib'))
  git(engine.dir, 'init')
  git(engine.dir, 'submodule', 'add', '../lib', 'sub')
  git(engine.path('empty-repo'), 'init')
  commitAll(engine.path('repo'))
  await engine.add()
  const before = engine.tree([])
  for (const path of ['empty-repo/a.txt', 'repo/b.txt', 'sub']) engine.remove(path)
  await engine.restore('latest')
  expect(engine.tree([])).toEqual(before)
  expect(engine.fsck()).toBe('')
})

test("bytes stay exact, and none of the user's filters, hooks or git variables has any effect", async () => {
  const engine = new Engine({
    '.gitattributes': '* text=auto filter=spy\n',
    '.gitignore': '*.tmp\n',
    'a.tmp': '',
    'crlf.txt': 'a\r\nb\r\n',
  })
  commitAll(engine.dir)
  const [spy, evidence] = [join(engine.base, 'spy'), join(engine.base, 'ran')]
  fs.writeFileSync(spy, `#!/bin/sh\ntouch ${evidence}\n`, { mode: 0o755 })
  fs.copyFileSync(spy, engine.path('.git/hooks/reference-transaction'))
  for (const key of ['filter.spy.clean', 'core.fsmonitor', 'gpg.program']) git(engine.dir, 'config', key, spy)
  Object.assign(engine.env, { GIT_DIR: join(engine.base, 'elsewhere'), GIT_INDEX_FILE: join(engine.base, 'index') })
  await engine.add()
  await engine.set('git.create_tag', true)
  const checkpoint = await engine.checkpoint()
  expect(checkpoint.warnings).toEqual([])
  expect(git(engine.store, 'cat-file', '-s', `${checkpoint.git_tag}:crlf.txt`)).toBe('6')
  expect(fs.readdirSync(engine.base).toSorted()).toEqual(['belay', 'shop', 'spy', 'user'])
})

test('one package of a monorepo is saved alone, under the ignore rules above it', async () => {
  const engine = new Engine({
    '.gitignore': 'dist/\n',
    'other/x.ts': 'x',
    'pkg/a.ts': 'a',
    'pkg/package.json': '{}',
    'pkg/dist/a.js': 'built',
  })
  commitAll(engine.dir)
  engine.dir = engine.path('pkg')
  await engine.add()
  expect(engine.saved((await engine.list())[0])).toEqual(['a.ts', 'package.json'])
})

test("Belay's data is never saved into itself", async () => {
  const engine = new Engine({ 'a.txt': 'a' })
  engine.env.BELAY_HOME = engine.path('.belay')
  await engine.add()
  expect(engine.saved(await engine.checkpoint())).toEqual(['a.txt'])
})

test('an unreadable file is left out, and the rest is saved', async () => {
  const engine = new Engine({ 'a.txt': 'a', 'secret.txt': 's' })
  injectFault('openSync', 'EACCES', (path) => String(path).endsWith('secret.txt'))
  await engine.add()
  expect(engine.saved((await engine.list())[0])).toEqual(['a.txt'])
  expect(await engine.leftOut()).toEqual({ 'secret.txt': expect.stringContaining('Unreadable') })
})

test('an edit that keeps the size and the modification time is seen', async () => {
  const engine = new Engine({ 'a.txt': 'one' })
  const pretendOld = () => fs.utimesSync(engine.path('a.txt'), 1000, 1000)
  pretendOld()
  await engine.add()
  writeFiles(engine.dir, { 'a.txt': 'two' })
  pretendOld()
  expect(await engine.checkpoint()).toMatchObject({ files_changed: 1 })
})

test('a file that changes while it is read is read again', async () => {
  const engine = await Engine.added({ 'a.txt': 'first' })
  engine.write({ 'a.txt': 'second' })
  const end = intercept('fstatSync', () => {
    end()
    fs.writeFileSync(engine.path('a.txt'), 'the third')
  })
  const { id } = await engine.checkpoint()
  await engine.restore(id, { to: join(engine.base, 'copy') })
  expect(describeTree(join(engine.base, 'copy'))).toEqual(engine.tree())
})

test('the home folder and the root of a disk are refused unless forced', async () => {
  const engine = new Engine()
  await expect(engine.call('projects.add', { dir: engine.env.HOME })).rejects.toThrow('is your home folder')
  await expect(engine.call('projects.add', { dir: '/' })).rejects.toThrow('is a whole disk')
  expect(await engine.call('projects.add', { dir: engine.env.HOME, force: true })).toMatchObject({ state: 'protected' })
})
