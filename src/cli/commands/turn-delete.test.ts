import { execFileSync } from 'node:child_process'
import { appendFileSync, readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { COMMAND, expectFailure, Sandbox } from '../testing/sandbox.ts'

const [PROMPT, REPLY] = ['Log in with swordfish-7731', 'I used marlin-4410']
const SECRET = /swordfish-7731|marlin-4410/

/** The files of the data folder that hold the prompt or the reply, also inside an archive or a git object. */
function holders({ env: { BELAY_HOME } }) {
  return readdirSync(BELAY_HOME, { recursive: true, withFileTypes: true }).flatMap((entry) => {
    const path = join(entry.parentPath, entry.name)
    const objects = () => execFileSync('git', ['--git-dir', path, 'cat-file', '--batch-all-objects', '--batch'])
    const bytes = entry.isFile() ? readFileSync(path) : entry.name.endsWith('.git') ? objects() : ''
    const text = (entry.name.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString('latin1')
    return SECRET.test(text) ? relative(BELAY_HOME, path) : []
  })
}

test.each([
  ['with a service', true],
  ['with none', false],
])(
  '%s, a prompt stays out of git, archives and logs, and deleting it leaves no byte of it',
  async (_, hasService) => {
    const sandbox = await Sandbox.added()
    const service = hasService ? await sandbox.serve() : null
    const transcript_path = join(sandbox.base, 'home', 'first.jsonl')
    const hook = (hook_event_name, rest) => {
      const { child, finished } = sandbox.start([...COMMAND, 'hook', 'claude'])
      child.stdin.end(
        JSON.stringify({ session_id: 'first', cwd: sandbox.project, transcript_path, hook_event_name, ...rest }),
      )
      return finished
    }
    await hook('UserPromptSubmit', { prompt: PROMPT })
    appendFileSync(transcript_path, `${JSON.stringify({ type: 'user', message: { content: PROMPT } })}\n`)
    const call = { tool_name: 'Bash', tool_input: { command: 'rm -rf src' }, tool_use_id: 'one' }
    await hook('PreToolUse', call)
    sandbox.remove('src')
    await hook('PostToolUse', call)
    await hook('Stop', { last_assistant_message: REPLY })
    await hook('UserPromptSubmit', { prompt: 'Something else' })

    const [, { id }] = await sandbox.json('turns')
    expect((await sandbox.list())[0]).toMatchObject({ trigger: 'destructive_op', task: PROMPT, turn: id })
    await sandbox.json('handoff', '-o', join(sandbox.env.BELAY_HOME, 'saved.md'))
    await sandbox.json('export', 'latest', '-o', join(sandbox.base, 'export.tar.gz'))
    expect(gunzipSync(readFileSync(join(sandbox.base, 'export.tar.gz'))).toString()).not.toMatch(SECRET)
    expect(holders(sandbox)).not.toEqual([])
    expect(holders(sandbox).filter((path) => !/(turns|state)\.db(-wal)?$|conversations/.test(path))).toEqual([])

    if (!hasService) expectFailure(await sandbox.run('turn', 'delete', id), 1, /--yes/)
    expect(await sandbox.json('turn', 'delete', id, '--yes')).toMatchObject({ id, prompt: null, reply: null })
    expect(holders(sandbox)).toEqual([])
    await hook('Stop', { last_assistant_message: 'Done.' })
    await sandbox.json('revert', '--turn', id, '--yes')
    expect(sandbox.read('src/b.txt')).toBe('two\n')
    expect(await sandbox.json('turns')).toMatchObject([{ prompt: 'Something else' }, { prompt: null }])
    expect(holders(sandbox)).toEqual([])

    await hook('UserPromptSubmit', { prompt: PROMPT })
    await sandbox.json('remove', '--purge', '--yes')
    expect(holders(sandbox)).toEqual([])
    expect(service?.output() ?? '').not.toMatch(SECRET)
  },
  90_000,
)
