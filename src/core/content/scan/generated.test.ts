import { describe, expect, test } from 'vitest'
import { ScriptedAgent } from '../../../testing/agent.ts'
import { Engine } from '../../../testing/engine.ts'
import { git, manyFiles } from '../../../testing/files.ts'

const empty = (paths) => Object.fromEntries(paths.map((path) => [path, path]))
const leftOutPaths = async (engine) => Object.keys(await engine.leftOut()).toSorted()

/** A file that is evidence, the folder that it explains, and a neighbour that is saved all the same. */
const CASES = [
  ['package.json', 'dist', 'out'],
  ['next.config.mjs', 'out', 'vendor'],
  ['wrangler.toml', '.wrangler/tmp', '.wrangler/state'],
  ['package.json', '.yarn/cache', '.yarn/patches'],
  ['pyproject.toml', 'build', '.cache'],
  ['env/conda-meta/history', 'env', 'venv'],
  ['Cargo.toml', 'target', 'dist'],
  ['go.mod', 'vendor', 'build'],
  ['build.gradle.kts', 'build', 'target'],
  ['Shop.csproj', 'obj', 'App_Data'],
  ['Package.swift', '.build', 'Pods'],
  ['Gemfile', 'vendor/bundle', 'vendor/assets'],
  ['composer.json', 'var/cache', 'var/uploads'],
  ['mix.exs', 'deps', 'priv'],
  ['release/CMakeCache.txt', 'release', 'debug'],
  ['ProjectSettings/ProjectVersion.txt', 'Library', 'Recordings'],
  ['Game.uproject', 'Intermediate', 'Saved/SaveGames'],
  ['project.godot', '.godot/imported', '.godot/editor'],
  ['main.tf', '.terraform/providers', 'terraform.tfstate.d'],
  ['renv.lock', 'renv/library', 'renv/cellar'],
  ['hugo.toml', 'public', 'site'],
]

test('a folder with a build name is left out on evidence, and saved without it', async () => {
  const engine = await Engine.added({
    '.gitignore': '/*/*\n',
    ...empty(
      CASES.flatMap(([evidence, built, data], index) => [
        ...[evidence, `${built}/file`, `${data}/file`].map((path) => `with-${index}/${path}`),
        `without-${index}/${built}/file`,
      ]),
    ),
  })
  expect(await leftOutPaths(engine)).toEqual(CASES.map(([, built], index) => `with-${index}/${built}`).toSorted())
})

test('a build made in place does not take its sources with it', async () => {
  const files = empty(['tool/CMakeCache.txt', 'tool/CMakeLists.txt', 'tool/main.c', 'tool/CMakeFiles/main.o'])
  expect(await leftOutPaths(await Engine.added({ '.gitignore': 'tool/\n', ...files }))).toEqual(['tool/CMakeFiles'])
})

test("a virtualenv's marker leaves out only the virtualenv", async () => {
  const venv = ['pyvenv.cfg', 'bin/activate', 'lib/python3.12/site-packages/six.py']
  const engine = await Engine.added(
    empty([...['', 'api/', '.venv/'].flatMap((at) => venv.map((path) => at + path)), 'api/app.py', 'api/lib/tax.py']),
  )
  expect(await leftOutPaths(engine)).toEqual(['.venv', 'api/lib/python3.12', 'lib/python3.12'])
  for (const path of ['api/app.py', 'api/lib/tax.py']) engine.remove(path)
  expect((await engine.restore('latest')).restored).toEqual(['api/app.py', 'api/lib/tax.py'])
})

describe('data in folders with build names', () => {
  const DATA = ['results/run1/cfg', 'results/run1/out/metrics.csv', 'uploads/customer/c.png', 'uploads/vendor/logo.png']
  const start = () => Engine.added({ '.gitignore': 'uploads/\nresults/\n', 'package.json': '{}', ...empty(DATA) })

  test('comes back after a deletion', async () => {
    const engine = await start()
    const before = engine.tree()
    await new ScriptedAgent(engine).run('rm -rf uploads results')
    expect((await engine.restore('latest')).restored).toEqual(DATA)
    expect(engine.tree()).toEqual(before)
  })

  test.each(['uploads/vendor', 'results/run1/out'])('counts as a loss when only %s goes', async (folder) => {
    const engine = await start()
    await new ScriptedAgent(engine).run(`rm -rf ${folder}`)
    expect(await engine.call('losses.list')).toHaveLength(1)
    expect((await engine.list())[0]).toMatchObject({ loss: { files_deleted: 1 } })
  })

  test('is not deleted by a restore to a snapshot that left it out', async () => {
    const engine = await Engine.added({ '.gitignore': 'out/\n', 'next.config.js': '', 'out/metrics.csv': '1' })
    const [baseline] = await engine.list()
    engine.remove('next.config.js')
    expect(engine.saved(await engine.checkpoint())).toContain('out/metrics.csv')
    expect(await engine.restore(baseline.id)).toMatchObject({ restored: ['next.config.js'], deleted: [] })
    expect(engine.read('out/metrics.csv')).toBe('1')
  })
})

test('a verdict follows its manifest, with no alarm when that goes and comes back', async () => {
  const engine = new Engine({ '.gitignore': 'dist/\n', 'package.json': '{}', ...manyFiles(40, 'dist') })
  git(engine.dir, 'init')
  await engine.add()
  engine.remove('package.json')
  await engine.settle()
  expect(await leftOutPaths(engine)).toEqual(['.git'])
  engine.write({ 'package.json': '{}' })
  await engine.settle()
  expect(await leftOutPaths(engine)).toEqual(['.git', 'dist'])
  expect(engine.notices).toEqual([])
  expect(await engine.call('losses.list', { all: true })).toEqual([])
})

test('a saved folder that a new manifest explains is announced', async () => {
  const engine = await Engine.added({ '.gitignore': 'dist/\n', 'dist/report.pdf': '1' })
  engine.write({ 'package.json': '{}' })
  await engine.settle()
  expect(engine.notices).toMatchObject([{ title: 'dist is no longer saved' }])
})
