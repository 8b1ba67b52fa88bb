import { expect, test } from 'vitest'
import { ScriptedAgent } from '../../../testing/agent.ts'
import { Engine } from '../../../testing/engine.ts'
import { intercept } from '../../../testing/faults.ts'
import { commitAll, git, manyFiles } from '../../../testing/files.ts'

const IGNORE = { '.gitignore': 'data/\n' }
const TWENTY_FILES = { 'files.max_folder_files': 20 }
const measureOf = (engine) => engine.project.mainRoot.folderMeasures.get('data')

test('by default, 60 MB of ignored clips that a script deletes come back', async () => {
  const clips = Array.from({ length: 50 }, (_, index) => [`data/${index}.wav`, Buffer.alloc(1_200_000, index)])
  const engine = await Engine.added({ ...IGNORE, 'gen.sh': 'rm data/*.wav', ...Object.fromEntries(clips) })
  const [baseline] = await engine.list()
  await new ScriptedAgent(engine).run('bash gen.sh')
  expect(engine.notices).toMatchObject([{ kind: 'deletion' }])
  expect((await engine.restore(baseline.id)).restored).toHaveLength(50)
  expect(engine.read('data/49.wav') === '1'.repeat(1_200_000)).toBe(true)
})

test('each limit leaves a folder out, and raising it brings the folder in', async () => {
  const engine = await Engine.added({ ...IGNORE, ...manyFiles(21, 'data') }, TWENTY_FILES)
  expect(measureOf(engine)).toEqual({ files: 21, bytes: 158, isPartial: false })
  await engine.set('files.max_folder_files', 21)
  expect(await engine.leftOut()).toEqual({})
  await engine.set('files.max_folder_mb', 0.0001)
  expect(await engine.leftOut()).toHaveProperty('data')
})

test('what is left out anyway does not count towards the limits', async () => {
  const engine = await Engine.added(
    {
      ...IGNORE,
      'data/a.txt': 'a',
      'data/huge.bin': 'x'.repeat(5000),
      ...manyFiles(21, 'data/node_modules'),
      ...manyFiles(21, 'data/logs'),
    },
    { ...TWENTY_FILES, 'files.max_file_mb': 0.001, 'files.max_folder_mb': 0.002, 'files.exclude': ['logs/'] },
  )
  expect(engine.saved((await engine.list())[0])).toEqual(['.gitignore', 'data/a.txt'])
})

test('a folder over the limit is not read again by later saves, in this process or the next', async () => {
  const engine = await Engine.added({ ...IGNORE, ...manyFiles(30, 'data/inner') }, TWENTY_FILES)
  await engine.close()
  const looked = []
  for (const call of ['lstatSync', 'readdirSync', 'opendirSync']) intercept(call, (path) => looked.push(String(path)))
  engine.write({ 'a.txt': 'one' })
  await engine.settle()
  expect(looked).toContain(engine.path('a.txt'))
  expect(looked.filter((path) => path.includes('/data/'))).toEqual([])
})

test('it is saved at once when its own listing shrinks, and after some minutes when it shrinks deep inside', async () => {
  const engine = await Engine.added(
    { ...IGNORE, ...manyFiles(30, 'data/a'), ...manyFiles(30, 'data/b/c') },
    TWENTY_FILES,
  )
  engine.remove('data/a')
  await engine.settle()
  expect(measureOf(engine).files).toBe(30)
  engine.remove('data/b/c')
  engine.write({ 'data/b/kept.txt': 'kept' })
  engine.advanceMinutes(11)
  expect(engine.saved(await engine.checkpoint())).toEqual(['.gitignore', 'data/b/kept.txt'])
  expect(measureOf(engine)).toBeUndefined()
})

test('a scan turns back at the limit, keeps what git tracks, and leaves the full count for later', async () => {
  const engine = new Engine({ ...IGNORE, 'data/zzz.txt': 'tracked', 'later.txt': 'one' })
  commitAll(engine.dir)
  git(engine.dir, 'add', '--force', 'data/zzz.txt')
  await engine.add(TWENTY_FILES)
  engine.write({ ...manyFiles(100, 'data/new'), 'later.txt': 'two' })
  expect(await engine.settle()).toMatchObject({ files_total: 3, files_deleted: 0 })
  expect(measureOf(engine)).toMatchObject({ files: 21, isPartial: true })
  await engine.project.mainRoot.folderMeasures.refresh()
  expect(measureOf(engine)).toMatchObject({ files: 101, isPartial: false })
})
