import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { Engine } from '../../../testing/engine.ts'
import { commitAll } from '../../../testing/files.ts'

/** The first state is the baseline, and the others are autosaves. */
async function withStates(first, ...later) {
  const engine = await Engine.added(first)
  for (const files of later) {
    engine.write(files)
    engine.advanceMinutes(0.1)
    await engine.settle()
  }
  return engine
}

const search = (engine, verify, rest = {}) => engine.call('rollback.recommend', { verify, ...rest })

test('it finds two files that must go back together, among states from before the check existed', async () => {
  const engine = await withStates(
    { a: 'ok', b: 'ok', c: '0' },
    { c: '1' },
    { 'check.sh': 'grep -q ok a && grep -q ok b' },
    { a: 'no', c: '2' },
    { b: 'no', d: 'new' },
    { c: '3' },
  )
  const before = engine.tree()
  const { recommendation, search: summary } = await search(engine, 'sh check.sh')
  expect(recommendation).toMatchObject({ paths: ['a', 'b'], verified: true, risk: 'low', id: summary.last_good.id })
  expect(engine.tree()).toEqual(before)
})

test('source is rolled back rather than the test, even when the test is newer than the fault', async () => {
  const engine = await withStates(
    { 'price.sh': 'echo 1', 'tests/old.sh': 'true' },
    { 'price.sh': 'echo 2' },
    { 'tests/test_price.sh': '[ "$(sh price.sh)" = 1 ] || { echo FAIL tests/test_price.sh; exit 1; }' },
  )
  const { recommendation } = await search(engine, 'for t in tests/*; do sh $t || exit 1; done')
  expect(recommendation).toMatchObject({ paths: ['price.sh'], verified: true })
})

test('it warns when only rewinding a test passes', async () => {
  const engine = await withStates({ a: '1', 'tests/t.sh': 'true' }, { a: '2', 'tests/t.sh': 'false' })
  const { recommendation, warnings } = await search(engine, 'sh tests/t.sh')
  expect(recommendation.paths).toEqual(['tests/t.sh'])
  expect(warnings.join()).toMatch(/only with tests rewound/)
})

test.each([
  ['true', 'already_passes'],
  ['false', 'nothing_passes'],
  ['./no-such-program', 'cannot_run'],
])('with `%s` it recommends nothing: %s', async (command, outcome) => {
  const engine = await withStates({ 'a.js': '1' }, { 'a.js': '2' })
  const report = await search(engine, command, { error_log: 'at a.js:1:1' })
  expect(report).toMatchObject({ recommendation: null, search: { outcome } })
})

test('a state that hangs counts as failing', async () => {
  const engine = await withStates({ 'run.sh': 'true' }, { 'run.sh': 'sleep 600' })
  const report = await search(engine, 'sh run.sh', { timeout_seconds: 2 })
  expect(report).toMatchObject({ recommendation: { paths: ['run.sh'], verified: true }, search: { timeouts: 1 } })
})

test('nothing is verified if the files change meanwhile', async () => {
  const engine = await withStates({ a: 'ok', b: '1' }, { a: 'no' })
  const { recommendation, warnings } = await search(engine, 'echo 2 > "$HOME/../shop/b"; grep -q ok a')
  expect(recommendation).toMatchObject({ paths: ['a'], verified: false })
  expect(warnings.join()).toMatch(/`b` changed during the search/)
})

test('each run gets a clean, private copy whose links and dependencies never lead back', async () => {
  const engine = new Engine({
    '.gitignore': 'dist\nnode_modules\n.venv\n',
    'packages/lib/value': 'ok',
    'notes.txt': 'mine',
    'package.json': '{}',
    'dist/out': 'built',
    'packages/lib/node_modules/deep/index.js': 'deep',
    'node_modules/dep/index.js': 'dep',
    'node_modules/.cache/old': 'stale',
    '.venv/pyvenv.cfg': '',
  })
  engine.write({ '.venv/lib/site-packages/shop.pth': engine.path('packages/lib') })
  symlinkSync('../packages/lib', engine.path('node_modules/lib'))
  symlinkSync(engine.path('packages/lib'), engine.path('node_modules/absolute'))
  symlinkSync(engine.path('notes.txt'), engine.path('link'))
  commitAll(engine.dir)
  await engine.add()
  engine.write({ 'packages/lib/value': 'no' })
  const before = engine.tree()

  const script = `set -e; pwd > "$HOME/where"; ls -ld ../.. | grep -q ^drwx------
    for gone in dist left node_modules/.cache "$TMPDIR/left"; do test ! -e "$gone"; done
    test -z "$GIT_DIR"; if git rev-parse; then exit 1; fi
    test "$(cat node_modules/dep/index.js packages/lib/node_modules/deep/index.js notes.txt)" = depdeepmine
    mkdir dist node_modules/.cache; touch left "$TMPDIR/left"; echo x >> link; echo x >> node_modules/dep/index.js
    for lib in node_modules/lib node_modules/absolute $(cat .venv/lib/site-packages/shop.pth); do grep -q ok $lib/value; done`
  const { recommendation } = await search(engine, script, { env: { ...engine.env, GIT_DIR: engine.path('.git') } })
  expect(recommendation).toMatchObject({ paths: ['packages/lib/value'], verified: true })
  expect(engine.tree()).toEqual(before)
  expect(existsSync(dirname(dirname(readFileSync(join(engine.env.HOME, 'where'), 'utf8'))))).toBe(false)
})

test.each(['cancel', 'stop'])('saves go on during a search, and a %s removes its copy', async (how) => {
  const engine = await withStates({ a: '1' }, { a: '2' })
  const where = join(engine.env.HOME, 'where')
  const ended = search(engine, 'pwd > "$HOME/w"; mv "$HOME/w" "$HOME/where"; sleep 600', { job: 'j' }).catch(
    (error) => error,
  )
  await expect.poll(() => existsSync(where)).toBe(true)
  expect(await engine.call('rollback.progress', { job: 'j' })).toMatchObject({ label: 'The files as they are now' })
  await engine.checkpoint('Meanwhile')
  await (how === 'cancel' ? engine.call('rollback.cancel', { job: 'j' }) : engine.close())
  expect(await ended).toMatchObject({ kind: 'cancelled' })
  expect(existsSync(readFileSync(where, 'utf8').trim())).toBe(false)
})

test('the copy that a crash left is swept', async () => {
  const engine = await Engine.added({ a: '1' })
  const left = join(engine.base, 'belay-rollback-left')
  mkdirSync(left)
  writeFileSync(join(left, 'a'), '1')
  engine.project.state.value('rollback/scratch', z.string(), '').set(left)
  await engine.call('rollback.recommend', { error_log: 'odd' })
  expect(existsSync(left)).toBe(false)
})
