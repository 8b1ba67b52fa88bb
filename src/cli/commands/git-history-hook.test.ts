import { expect, test } from 'vitest'
import { COMMAND, Sandbox } from '../testing/sandbox.ts'

test('with no service, hooks that run at once keep a branch that was made a moment before it is deleted', async () => {
  const sandbox = new Sandbox()
  sandbox.commitAll()
  await sandbox.json('add')
  sandbox.git('checkout', '-q', '-b', 'feature')
  sandbox.git('commit', '-q', '--allow-empty', '-m', 'Unpushed')
  sandbox.git('checkout', '-q', 'main')
  const tip = sandbox.git('rev-parse', 'feature')

  const event = {
    hook_event_name: 'PreToolUse',
    cwd: sandbox.project,
    tool_name: 'Bash',
    tool_input: { command: 'git branch -D feature' },
  }
  const hooks = ['one', 'two', 'three'].map((session_id) => {
    const { child, finished } = sandbox.start([...COMMAND, 'hook', 'claude'])
    child.stdin.end(JSON.stringify({ ...event, session_id }))
    return finished
  })
  await Promise.all(hooks)
  sandbox.git('branch', '-D', 'feature')
  sandbox.git('reflog', 'expire', '--expire=now', '--all')
  sandbox.git('gc', '-q', '--prune=now')

  await sandbox.json('git-history', 'restore', '--yes')
  expect(sandbox.git('rev-parse', 'feature')).toBe(tip)
})
