import { expect, test } from 'vitest'
import { Talk } from '../../integrations/testing/talk.ts'
import { Engine } from '../../testing/engine.ts'
import { startMcp } from '../mcp/testing/mcp-client.ts'
import { expectFailure, Sandbox } from '../testing/sandbox.ts'

async function twoPrompts() {
  const engine = new Engine({ 'a.txt': 'one\n' })
  // The command has the real clock, by which older turns would expire.
  engine.nowMs = Date.now()
  await engine.add()
  const talk = new Talk(engine, 'claude')
  const ask = (prompt, command) => talk.ask(prompt, (prompt_id) => talk.run(command, { prompt_id }))
  const ids = [
    await ask('Say \x1b[2Jtwo', 'echo two > a.txt; echo KEY=1 > .env'),
    await ask('Say three', 'echo three > a.txt'),
  ]
  await engine.close()
  const box = new Sandbox()
  return { engine, ids, run: (...args) => box.runAt({ cwd: engine.dir, env: engine.env }, ...args) }
}

test('turns are listed, shown, compared and undone, and a conflict offers the later turn', async () => {
  const { engine, ids, run } = await twoPrompts()
  const { stdout: listed } = await run('turns')
  expect(listed).toMatch(/1 file \+1 -1 +Say three\n.*2 files.*Say /)
  expect(listed).not.toContain('\x1b')
  expect((await run('turn', 'show', 'last')).stdout).toMatch(/Say three.*a\.txt.*echo three/s)
  const compared = JSON.parse((await run('diff', '--turn', 'last', '--json')).stdout)
  expect(compared).toMatchObject({ changes: [{ path: 'a.txt' }], patch: expect.stringContaining('-two\n+three\n') })

  const refused = await run('revert', '--turn', ids[0], '--json')
  expectFailure(refused, 1, new RegExp(`In the way.*Say three.*--turn ${ids[1]}`, 's'))
  const [{ session }] = JSON.parse((await run('turns', '-n', '1', '--json')).stdout)
  const { stdout } = await run('revert', '--session', session, '--except', '.env', '--yes', '--json')
  expect(JSON.parse(stdout)).toMatchObject({ restored: ['a.txt'], deleted: [], conflicts: [] })
  expect(engine.read('a.txt')).toBe('one\n')
})

test('an agent reads turns without their secrets, and undoes one through a token', async () => {
  const { engine, ids } = await twoPrompts()
  const mcp = await startMcp({ project: engine.dir, env: engine.env })
  expect(await mcp.ask('turns')).toContain(ids[0])
  expect(await mcp.ask('turn_show', { id: 'last' })).toContain('echo three')
  const diff = await mcp.ask('turn_diff', { id: ids[0] })
  expect(diff).toMatch(/\.env.*content not shown.*\+two/s)
  expect(diff).not.toContain('KEY=1')
  expect(await mcp.refusal('undo_plan')).toContain('No turn was named')
  const [, token] = /^token: (\S+)$/m.exec(await mcp.ask('undo_plan', { turns: ['last'] }))
  expect([token.includes(ids[1]), engine.read('a.txt')]).toEqual([true, 'three\n'])
  await mcp.ask('restore', { token })
  expect(engine.read('a.txt')).toBe('two\n')
})
