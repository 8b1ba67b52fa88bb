import { join } from 'node:path'
import { expect, test } from 'vitest'
import { describeTree, writeFiles } from '../../testing/files.ts'
import { startMcp } from '../mcp/testing/mcp-client.ts'
import { COMMAND, expectFailure, Sandbox } from '../testing/sandbox.ts'

const ORCHESTRATOR = `
import { execFileSync } from 'node:child_process'
import { appendFileSync, rmSync, writeFileSync } from 'node:fs'
const [node, main, own] = process.argv.slice(2)
const belay = (...args) => execFileSync(node, [main, 'chunk', ...args, '--task', 'shop'])
for (const n of [1, 2, 3]) {
  writeFileSync('part' + n + '.js', 'export const part = ' + n + '\\n')
  appendFileSync('a.txt', 'part ' + n + '\\n')
  if (n === 2) belay('reject')
  writeFileSync(own + '/state.json', JSON.stringify({ next: 'Part ' + (n + 1), coderSessionId: 'session-' + n }))
  belay('approve', '-m', 'Part ' + n, '--plan', own + '/plan.md', '--state', own + '/state.json')
}
console.log('third approved')
await new Promise((resolve) => process.stdin.once('data', resolve))
rmSync('part1.js')
appendFileSync('a.txt', 'par')
writeFileSync('part4.js', 'export const pa')
console.log('half way')
setInterval(() => {}, 1000)
`

test(
  'an orchestrator that is killed in its fourth chunk resumes to exactly the third',
  { timeout: 120_000 },
  async () => {
    const sandbox = new Sandbox()
    sandbox.commitAll()
    await sandbox.json('add')
    sandbox.git('worktree', 'add', '-b', 'sandbox/shop', '.worktrees/shop')
    const worktree = sandbox.path('.worktrees/shop')
    writeFiles(sandbox.base, { 'run.mjs': ORCHESTRATOR, 'plan.md': 'Build four parts.\n' })
    const script = [process.execPath, join(sandbox.base, 'run.mjs'), ...COMMAND, sandbox.base]
    const orchestrator = sandbox.start(script, { cwd: worktree })
    await expect.poll(orchestrator.output, { timeout: 90_000 }).toContain('third approved')
    const third = describeTree(worktree)
    orchestrator.child.stdin.write('\n')
    await expect.poll(orchestrator.output).toContain('half way')
    orchestrator.child.kill('SIGKILL')
    await orchestrator.finished
    const killed = describeTree(worktree)
    expect(killed).not.toEqual(third)

    expect((await sandbox.run('resume', 'shop')).code).toBe(1)
    expect(await sandbox.json('resume', 'shop', '--dry-run')).toMatchObject({ chunk: 3, deleted: ['part4.js'] })
    expect(describeTree(worktree)).toEqual(killed)

    const { code, stdout } = await sandbox.run('resume', 'shop', '--yes')
    expect(code).toBe(0)
    expect(describeTree(worktree)).toEqual(third)
    expect(stdout).toMatch(/Build four parts[^]*Chunk 3: Part 3\n[^]*Part 4[^]*claude --resume session-3/)
    expect(stdout).toContain(`belay -C ${worktree} undo`)
    await sandbox.run('-C', worktree, 'undo', '--yes')
    expect(describeTree(worktree)).toEqual(killed)
  },
)

test('bad input and the off switch save nothing', { timeout: 60_000 }, async () => {
  const sandbox = await Sandbox.added({ 'state.json': '{"half":' })
  const approve = ['chunk', 'approve', '--task', 'T1', '-m', 'Work']
  expectFailure(await sandbox.run(...approve, '--plan', 'none.md'), 2, /none\.md does not exist/)
  expectFailure(await sandbox.run(...approve, '--state', 'state.json'), 2, /not valid JSON/)
  const off = await sandbox.runAt({ env: { DISABLE_CHECKPOINTS: 'true' } }, ...approve)
  expect(off).toMatchObject({ code: 0, stdout: expect.stringMatching(/chunk 1 of T1.*switched off/) })
  expectFailure(await sandbox.run('resume', 'T1', '--yes'), 1, /No files were saved for this chunk/)
  expect(await sandbox.triggers('--all')).toEqual(['baseline'])
})

test('an agent approves and rejects over MCP, and cannot name a folder to write to', { timeout: 60_000 }, async () => {
  const sandbox = await Sandbox.added()
  const { client } = await startMcp(sandbox)
  const approve = (rest: object) =>
    client.callTool({ name: 'chunk_approve', arguments: { task: 'T1', description: 'Work', ...rest } })
  expect(await approve({ record_dir: sandbox.base })).toMatchObject({ isError: true })
  await client.callTool({ name: 'chunk_reject', arguments: { task: 'T1' } })
  await approve({ plan: 'The plan', state: { next: 'More work' } })
  expect(await sandbox.json('resume', 'T1', '--dry-run')).toMatchObject({
    chunk: 1,
    plan: 'The plan',
    next: 'More work',
  })
})
