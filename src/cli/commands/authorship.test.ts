import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { startMcp } from '../mcp/testing/mcp-client.ts'
import { Sandbox } from '../testing/sandbox.ts'

test('search prints the command that brings deleted text back, and blame then knows its age', async () => {
  const box = new Sandbox({ 'src/my cart.ts': 'function total() {}\nrest\n' })
  await box.json('add')
  box.write({ 'src/my cart.ts': 'rest\n' })
  await box.json('checkpoint')
  const { stdout } = await box.run('-C', 'src', 'search', 'total()')
  const [, id = ''] = /`belay restore (\S+) -- 'my cart.ts'`/.exec(stdout) ?? expect.unreachable(stdout)
  await box.json('-C', 'src', 'restore', id, '-y', '--', 'my cart.ts')
  expect(readFileSync(join(box.project, 'src/my cart.ts'), 'utf8')).toContain('total()')
  expect(await box.json('blame', 'src/my cart.ts')).toEqual([
    { line: 1, text: 'function total() {}', author: { kind: 'earlier', agent: null, turn: null } },
    { line: 2, text: 'rest', author: { kind: 'earlier', agent: null, turn: null } },
  ])
})

test('through MCP, neither blame nor search gives away a secret or an ignored file', async () => {
  const box = new Sandbox({ '.gitignore': 'local\n', '.env': 'key=one', 'local/a.txt': 'key=two', 'a.txt': 'key=\n' })
  execFileSync('git', ['init', '-q'], { cwd: box.project, env: box.env })
  await box.json('add')
  const mcp = await startMcp(box)
  expect(await mcp.ask('blame', { path: 'a.txt' })).toBe('earlier  1  key=')
  for (const path of ['.env', 'local/a.txt'])
    expect(await mcp.ask('blame', { path })).toBe(`${path} is secret or git-ignored: content not shown.`)
  expect((await mcp.ask('search', { text: 'key=' })).match(/^added \S+/gm)).toEqual(['added a.txt:1'])
  expect(await mcp.ask('search', { text: 'key=one' })).toBe(await mcp.ask('search', { text: 'key=six' }))
  expect(await mcp.refusal('search', { text: '' })).toMatch(/nothing to search for/)
})
