import { expect, test } from 'vitest'
import { ScriptedAgent } from '../../../testing/agent.ts'
import { Engine } from '../../../testing/engine.ts'

test('a prompt is kept with its reply and steps, and holds only its own changes', async () => {
  const engine = await Engine.added({ 'a.txt': 'one\n', 'b.txt': 'two\n', 'old.txt': 'old\n' })
  const agent = new ScriptedAgent(engine)
  await agent.send('UserPromptSubmit', { prompt: 'Tidy up', prompt_id: 'p1' })
  const end = await agent.start('Edit', { file_path: engine.path('a.txt') })
  engine.write({ 'a.txt': 'one\nmore\n', 'b.txt': 'by hand\n' })
  await end()
  await agent.run('rm old.txt')
  const built = await agent.start('Bash', { command: 'npm run build' })
  engine.write({ 'made.txt': 'x' })
  await built()
  await agent.send('Stop', { last_assistant_message: 'Done.', prompt_id: 'p1' })

  const [turn] = await engine.call('turns.list')
  expect(turn).toMatchObject({
    agent: 'claude',
    prompt: 'Tidy up',
    reply: 'Done.',
    state: 'completed',
    files_changed: 3,
  })
  expect(await engine.call('turns.show', { id: 'last' })).toMatchObject({
    changes: [
      { path: 'a.txt', status: 'modified', added: 1, removed: 0, certainty: 'named' },
      { path: 'made.txt', status: 'added', certainty: 'inferred' },
      { path: 'old.txt', status: 'deleted', certainty: 'named' },
    ],
    shared: [],
    steps: [{ tool: 'Edit' }, { command: 'rm old.txt', changes: [{ path: 'old.txt' }] }, { tool: 'Bash' }],
  })
  await engine.restore(turn.before_id)
  expect(['a.txt', 'b.txt', 'old.txt'].map(engine.read)).toEqual(['one\n', 'two\n', 'old\n'])
})
