import { execSync } from 'node:child_process'
import { appendFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { ScriptedAgent } from '../../testing/agent.ts'
import { Engine } from '../../testing/engine.ts'
import { agentOf, recordedEvents, recordings } from '../testing/recordings.ts'
import { readEvent } from './read-event.ts'

/** Each turn, oldest first: its prompt, state, reply, steps (`.` finished, `x` failed, `?` unfinished) and files. */
const EXPECTED = {
  'claude/turns-queued-interrupt-failure.jsonl': [
    ['PROMPT_PAR', 'completed', 'REPLY_PAR', '..', 'pa pb'],
    ['PROMPT_LONG\n\nPROMPT_QUEUED', 'completed', 'REPLY_QUEUED', '..', 'long'],
    ['PROMPT_SLOW', 'completed', 'REPLY_SLOW', '', ''],
    ['PROMPT_LATE', 'completed', 'REPLY_LATE', '.', ''],
    ['PROMPT_ESC', 'interrupted', null, '?', 'esc'],
    ['PROMPT_THINK', 'interrupted', null, '', ''],
    ['PROMPT_FAIL', 'failed', 'API Error: 400 mock failure', '', ''],
    ['PROMPT_END', 'completed', 'REPLY_END', '', ''],
    ['PROMPT_BG', 'running', null, '?', ''],
  ],
  'claude/turns-rewind-background-fork.jsonl': [
    ['PROMPT_1', 'completed', 'REPLY_1', '..', 'README.md data/orders.csv new.txt'],
    ['PROMPT_2', 'completed', 'REPLY_2', '.', ''],
    ['PROMPT_3', 'completed', 'REPLY_3', '..', ''],
    ['PROMPT_BG', 'completed', 'REPLY_BG\n\nREPLY_NOTIFIED', '...', 'child.txt'],
    ['PROMPT_NEXT', 'completed', 'REPLY_NEXT', '', ''],
    ['PROMPT_NAIVE', 'completed', 'Done.', '', ''],
    ['PROMPT_PARENT', 'completed', 'ok', '.', ''],
    ['PROMPT_MID', 'completed', 'Done.', '', ''],
  ],
  'codex/turns-steer-interrupt-subagent-rewind.jsonl': [
    ['PROMPT_PAR', 'completed', 'REPLY_PAR', '..', 'pa pb'],
    ['PROMPT_LONG\n\nPROMPT_QUEUED', 'completed', 'REPLY_QUEUED', '..', 'long'],
    ['PROMPT_SLOW\n\nPROMPT_LATE', 'completed', 'REPLY_LATE', '.', ''],
    ['PROMPT_ESC', 'interrupted', null, '?', 'esc'],
    ['PROMPT_THINK', 'interrupted', null, '', ''],
    // Only Codex's transcript tells of a request that failed, and a recording has none.
    ['PROMPT_FAIL', 'interrupted', null, '', ''],
    ['PROMPT_END', 'completed', 'REPLY_END', '', ''],
    ['PROMPT_BG', 'completed', 'REPLY_BG', '...', 'child.txt'],
    ['PROMPT_NEXT', 'completed', 'REPLY_NEXT', '', ''],
    ['PROMPT_AFTER', 'completed', 'Done.', '', ''],
  ],
  'codex/turns-tab-queue.jsonl': [
    ['PROMPT_LONG', 'completed', 'REPLY_LONG', '.', 'long'],
    ['PROMPT_TAB', 'completed', 'REPLY_TAB', '', ''],
  ],
  'gemini/turns-queued-interrupt-failure-rewind.jsonl': [
    ['PROMPT_PAR', 'completed', 'REPLY_PAR', '..', 'pa pb'],
    ['PROMPT_LONG', 'completed', 'REPLY_LONG', '..', 'long'],
    ['PROMPT_QUEUED', 'completed', 'REPLY_QUEUED', '.', ''],
    ['PROMPT_SLOW', 'completed', 'REPLY_SLOW', '', ''],
    ['PROMPT_LATE', 'completed', 'REPLY_LATE', '.', ''],
    ['PROMPT_ESC', 'interrupted', null, 'x', 'esc'],
    ['PROMPT_THINK', 'interrupted', null, '', ''],
    ['PROMPT_FAIL', 'failed', null, '', ''],
    ['PROMPT_END', 'completed', 'REPLY_END', '', ''],
    ['PROMPT_AFTER', 'completed', 'REPLY_ESC', '', ''],
  ],
}

const markOf = ({ finished, failed }) => (failed ? 'x' : finished ? '.' : '?')

test.each(recordings({ ofTurns: true }))('%s replays to the right turns', async (name) => {
  const engine = await Engine.added({ 'README.md': 'hi\n', 'data/orders.csv': 'id\n' })
  const agent = new ScriptedAgent(engine, agentOf(name))
  for (const payload of recordedEvents(name, { dir: engine.dir, home: engine.env.HOME })) {
    await agent.raw(payload)
    const { detail } = readEvent(agent.agent, JSON.stringify(payload), {})
    const { command, dir, paths = [] } = detail.kind === 'tool_start' ? detail.call.effect : {}
    // A command runs as far as its first sleep, which is where some were interrupted.
    if (command) execSync(command.replace(/sleep.*/, 'true'), { cwd: dir })
    for (const path of paths) writeFileSync(path, 'x')
  }
  const turns = []
  for (const { id } of (await engine.call('turns.list')).toReversed()) {
    const { prompt, state, reply, steps, changes } = await engine.call('turns.show', { id })
    turns.push([prompt, state, reply, steps.map(markOf).join(''), changes.map(({ path }) => path).join(' ')])
    expect(changes.filter(({ certainty }) => certainty !== 'named')).toEqual([])
  }
  expect(turns).toEqual(EXPECTED[name])
})

const resultsOf = (name) =>
  recordedEvents(name, { dir: '/shop', home: '/nobody' })
    .map((payload) => readEvent(agentOf(name), JSON.stringify(payload), {}, 'linux').detail)
    .filter(({ kind }) => kind === 'tool_end')

test.each(['claude', 'gemini'])("%s's events tell which command failed, and what an edit found", (agent) => {
  const ends = resultsOf(`${agent}/session.jsonl`)
  const failed = ends.flatMap(({ call, result }) => (result.failed && call.effect.command) || [])
  expect(failed).toEqual([expect.stringContaining('exit 3')])
  expect(ends.flatMap(({ result }) => result.original ?? [])).toEqual([
    { path: '/shop/src/cart.js', text: 'export const total = 1;\n' },
  ])
})

test("Codex's transcript tells of a failed command, one that ended unseen, and a failed request", async () => {
  const engine = await Engine.added()
  const codex = new ScriptedAgent(engine, 'codex')
  codex.transcript = join(engine.base, 'rollout.jsonl')
  const append = (payload) =>
    appendFileSync(codex.transcript, `${JSON.stringify({ timestamp: new Date(), type: 'event_msg', payload })}\n`)
  const complete = (exit_code) =>
    append({ item: { type: 'CommandExecution', id: `call-${codex.calls}`, exit_code }, completed_at_ms: Date.now() })
  for (const code of [0, 3]) {
    const end = await codex.start('Bash', { command: `exit ${code}` })
    complete(code)
    await end('')
  }
  await codex.start('Bash', { command: 'node gen.js' })
  engine.write({ made: 'x' })
  complete(0)
  await sleep(15)
  engine.write({ 'by-hand': 'x' })
  await engine.settle()
  append({ type: 'task_complete', error: { message: '{"error":{"message":"No credit"}}' } })

  const { steps, ...turn } = await engine.call('turns.show', { id: 'last' })
  expect(steps.map(markOf)).toEqual(['.', 'x', '?'])
  expect(turn).toMatchObject({ state: 'failed', reply: 'No credit', changes: [{ path: 'made' }] })
})

test('each prompt keeps its own card, which names its turn, and the older ones are archived', async () => {
  const engine = await Engine.added()
  const agent = new ScriptedAgent(engine)
  for (let count = 1; count <= 8; count++) {
    await agent.send('UserPromptSubmit', { prompt: `Ask ${count}`, prompt_id: `p${count}` })
    if (count < 7) await agent.send('Stop', { prompt_id: `p${count}` })
  }
  await agent.send('UserPromptSubmit', { prompt: 'And this', prompt_id: 'p8' })
  const ids = (await engine.call('turns.list')).map(({ id }) => id).toReversed()
  const { tasks } = await engine.call('board.get')
  expect(tasks.map(({ title, status, aborted, turn }) => [title, status, aborted, turn])).toEqual([
    ...[3, 4, 5, 6, 7].map((count) => [`Ask ${count}`, 'completed', count === 7, ids[count - 1]]),
    ['Ask 8', 'in_progress', false, ids[7]],
  ])
})
