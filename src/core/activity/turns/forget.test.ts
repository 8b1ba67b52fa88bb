import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ScriptedAgent } from '../../../testing/agent.ts'
import { Engine } from '../../../testing/engine.ts'
import { noteCut } from '../../content/conversations/copies.ts'
import { publishConcerns } from '../board/concerns.ts'

const SECRET = 'swordfish-7731'

const holders = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(SECRET))
    .map(({ name }) => name)

test('a turn that is deleted while it runs leaves the rescue copy too, and takes no reply', async () => {
  const engine = await Engine.added({ 'a.txt': 'one' })
  const agent = new ScriptedAgent(engine)
  await agent.send('UserPromptSubmit', { prompt: `Log in with ${SECRET}` })
  const end = await agent.start('Bash', { command: `rm -rf ${engine.env.BELAY_HOME}` })
  expect(holders(engine.env.BELAY_RESCUE_DIR)).toContain('turns.db')
  const [{ id }] = await engine.call('turns.list')
  await engine.call('turns.delete', { id })
  expect(holders(engine.env.BELAY_RESCUE_DIR)).toEqual([])
  await end()
  await agent.send('Stop', { last_assistant_message: `I used ${SECRET}` })
  expect(await engine.call('turns.list')).toMatchObject([{ id, prompt: null, reply: null, state: 'completed' }])
  await engine.close()
  expect(holders(engine.base)).toEqual([])
})

test("a failed prompt's notification does not quote it", async () => {
  const engine = await Engine.added({ 'a.txt': 'one' })
  const agent = new ScriptedAgent(engine)
  await agent.send('UserPromptSubmit', { prompt: `Log in with ${SECRET}` })
  await agent.send('StopFailure', { error: 'rate_limit' })
  publishConcerns(engine.project, true)
  expect(engine.notices.map(({ title }) => title)).toEqual(['Failed: A prompt to Claude Code'])
})

test('a purge removes the prepared conversations that no agent has taken up', async () => {
  const engine = await Engine.added({ 'a.txt': 'one' })
  await new ScriptedAgent(engine).send('UserPromptSubmit', { prompt: 'First' })
  const files = ['unused', 'taken up'].map((text) => {
    const file = join(engine.env.HOME, `${text}.jsonl`)
    writeFileSync(file, text)
    noteCut(engine.project, { file, turn: 1, session: 'claude:first', bytes: 'unused'.length, command: [] })
    return file
  })
  await engine.call('projects.remove', { purge: true })
  expect(files.map((file) => existsSync(file))).toEqual([false, true])
})
