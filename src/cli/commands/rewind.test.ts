import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { conversationsFolder, copiesOf } from '../../core/content/conversations/copies.ts'
import { Talk } from '../../integrations/testing/talk.ts'
import { Engine } from '../../testing/engine.ts'
import { COMMAND, expectFailure, Sandbox } from '../testing/sandbox.ts'

/** Three prompts, each of which makes a file, and the command line for their project. */
async function threePrompts() {
  const engine = new Engine({ 'a.txt': 'one\n' })
  // The command has the real clock, by which older turns would expire.
  engine.nowMs = Date.now()
  await engine.add()
  const talk = new Talk(engine, 'claude')
  const ids = []
  for (const n of [1, 2, 3])
    ids.push(await talk.ask(`Prompt ${n}`, (prompt_id) => talk.run(`echo made > ${n}.txt`, { prompt_id })))
  const [box, place] = [new Sandbox(), { cwd: engine.dir, env: engine.env }]
  const made = () => [1, 2, 3].filter((n) => existsSync(engine.path(`${n}.txt`)))
  return { engine, talk, ids, box, place, made, rewind: (...args) => box.runAt(place, 'rewind', ...args) }
}

test('rewind asks first, undoes the later turns too, and prints the command', async () => {
  const { engine, ids, made, rewind } = await threePrompts()
  const folder = conversationsFolder(engine.project)
  await engine.close()
  expectFailure(await rewind(ids[1]), 1, /- 2\.txt.*- 3\.txt.*--yes/s)
  const planned = JSON.parse((await rewind(ids[1], '--dry-run', '--json')).stdout)
  expect(planned).toMatchObject({ deleted: ['2.txt', '3.txt'], conversation: null, conversation_problem: null })
  const only = await rewind('last', '--files-only', '--yes', '--json')
  expect(JSON.parse(only.stdout)).toMatchObject({ deleted: ['3.txt'], conversation: null })
  expect([made(), readdirSync(folder).length]).toEqual([[1, 2], 1])

  const { conversation } = JSON.parse((await rewind(ids[1], '--conversation-only', '--json')).stdout)
  expect(conversation).toMatchObject({
    command: ['claude', '--resume', expect.any(String), '--fork-session'],
    cwd: engine.dir,
  })
  expect(made()).toEqual([1, 2])
  const { code, stdout } = await rewind(ids[1], '--yes')
  expect([code, made()]).toEqual([0, [1]])
  expect(stdout).toContain(`\n  cd ${engine.dir} && ${conversation.command.join(' ')}\n`)
})

test('the files go back though the transcript is not recognised', async () => {
  const { engine, talk, made, rewind } = await threePrompts()
  writeFileSync(talk.transcript, 'another format\n')
  await engine.close()
  expectFailure(await rewind('last', '--conversation-only'), 1, /not recognise the format.*--files-only/s)
  const { code, stdout, stderr } = await rewind('last', '--yes', '--json')
  expect(JSON.parse(stdout)).toMatchObject({ deleted: ['3.txt'], conversation: null })
  expect(stderr).toMatch(/Only the files can go back.*not recognise the format/s)
  expect([code, made()]).toEqual([0, [1, 2]])
})

test('with no service, a long transcript is copied after the hook has ended', async () => {
  const { engine, talk, box, place } = await threePrompts()
  const [copy] = copiesOf(engine.project, talk.transcript)
  await engine.close()
  talk.message('assistant', 'long '.repeat(300_000))
  const hook = box.start([...COMMAND, 'hook', 'claude'], place)
  const event = { hook_event_name: 'SessionEnd', session_id: talk.session, cwd: engine.dir }
  hook.child.stdin.end(JSON.stringify(event))
  expect((await hook.finished).code).toBe(0)
  await expect.poll(() => readFileSync(copy, 'utf8') === talk.read(), { timeout: 20_000 }).toBe(true)
})
