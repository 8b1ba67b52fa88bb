import { expect, test } from 'vitest'
import { ScriptedAgent } from '../../../testing/agent.ts'
import { Engine } from '../../../testing/engine.ts'

function nameOf({ turn, group, snapshot, turn_id }) {
  if (snapshot) return snapshot.trigger + (turn_id ? ' in a turn' : '')
  return turn ? turn.prompt : `outside ${group.path ?? group.files_changed}`
}

const outline = async (engine, request = {}) => (await engine.call('timeline.page', request)).entries.map(nameOf)

/** A prompt that edits one file. Like every prompt, it first saves what was changed by hand. */
async function ask(agent, prompt, name = 'a.txt') {
  await agent.send('UserPromptSubmit', { prompt })
  const end = await agent.start('Edit', { file_path: agent.engine.path(name) })
  agent.engine.write({ [name]: `${prompt}\n` })
  await end()
  await agent.send('Stop')
}

test('prompts, checkpoints and outside changes are listed in order, and each filter shows its own', async () => {
  const uploads = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`uploads/${index}.txt`, `${index}\n`]))
  const engine = await Engine.added({ 'a.txt': 'a\n', 'notes.md': 'n\n', 'dev.log': '', ...uploads })
  const agent = new ScriptedAgent(engine)
  await ask(agent, 'First')
  engine.write({ 'dev.log': 'GET /\n' })
  await ask(agent, 'Second')
  engine.write({ 'notes.md': 'n\nby hand\n' })
  await agent.send('UserPromptSubmit', { prompt: 'Clear out' })
  await agent.run('rm -rf uploads')
  expect(await engine.call('project.summary')).toMatchObject({ agents_at_work: 1 })
  await agent.send('Stop')
  expect(await engine.call('project.summary')).not.toHaveProperty('agents_at_work')

  const lost = 'destructive_op in a turn'
  expect((await outline(engine)).filter((name) => name !== lost)).toEqual([
    'Clear out',
    'outside notes.md',
    'Second',
    'First',
    'baseline',
  ])
  expect(await outline(engine, { filter: 'checkpoints' })).toEqual([lost, 'baseline'])
  expect((await outline(engine, { filter: 'claude' })).toSorted()).toEqual(['Clear out', 'First', 'Second', lost])
  expect(await outline(engine, { filter: 'codex' })).toEqual([])

  const { entries } = await engine.call('timeline.page', { filter: 'outside' })
  expect(entries.map(nameOf)).toEqual(['outside 2'])
  const { first, last } = entries[0].group
  expect(await engine.call('timeline.outside', { first, last })).toMatchObject({
    changes: [{ path: 'dev.log' }, { path: 'notes.md', added: 1 }],
  })
  expect(await engine.call('timeline.outside_file', { first, last, path: 'notes.md' })).toMatchObject({
    before: { text: 'n\n' },
    after: { text: 'n\nby hand\n' },
  })
})

test('pages of any size add up to the whole, and keep their places as history grows', async () => {
  const engine = await Engine.added({ 'a.txt': 'a\n' })
  const agent = new ScriptedAgent(engine)
  for (const prompt of ['One', 'Two', 'Three']) {
    engine.write({ [`${prompt}.md`]: 'by hand\n' })
    await ask(agent, prompt)
    await engine.call('checkpoints.create', { description: prompt })
  }
  const whole = await outline(engine)
  expect(whole).toHaveLength(10)
  for (const limit of [1, 3, 10]) {
    const names = []
    for (let from; from !== null;) {
      const { entries, next } = await engine.call('timeline.page', { limit, from })
      names.push(...entries.map(nameOf))
      from = next
    }
    expect(names).toEqual(whole)
  }

  const { next } = await engine.call('timeline.page', { limit: 3 })
  await ask(agent, 'Four')
  expect(await outline(engine, { until: next })).toEqual(['Four', ...whole.slice(0, 3)])
  expect(await outline(engine, { from: next })).toEqual(whole.slice(3))
})
