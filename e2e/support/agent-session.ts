import { execFile, execSync } from 'node:child_process'
import path from 'node:path'
import { writeFiles, type Sandbox } from './sandbox.ts'

/** An agent's side of a conversation, sent through the real hook, with its edits and commands really carried out. */
export function agentSession(sandbox: Sandbox, dir: string, agent: 'claude' | 'codex', transcript_path?: string) {
  const session_id = crypto.randomUUID()
  let turnId = ''
  const send = (hook_event_name: string, fields: object) =>
    new Promise<void>((resolve, reject) => {
      const child = execFile(...sandbox.command(['hook', agent]), { cwd: dir, env: sandbox.env }, (error) =>
        error ? reject(error) : resolve(),
      )
      const turn = { [agent === 'claude' ? 'prompt_id' : 'turn_id']: turnId }
      child.stdin?.end(JSON.stringify({ session_id, transcript_path, cwd: dir, hook_event_name, ...turn, ...fields }))
    })

  async function use(tool_name: string, tool_input: object, work: () => unknown) {
    const call = { tool_name, tool_input, tool_use_id: crypto.randomUUID() }
    await send('PreToolUse', call)
    try {
      await work()
    } catch {
      return send('PostToolUseFailure', { ...call, error: 'Exit code 1' })
    }
    return send('PostToolUse', { ...call, tool_response: {} })
  }

  return {
    /** Returns the agent's own id for the turn. */
    async prompt(prompt: string) {
      turnId = crypto.randomUUID()
      await send('UserPromptSubmit', { prompt })
      return turnId
    },
    write: (name: string, content: string) =>
      use('Write', { file_path: path.join(dir, name), content }, () => writeFiles(dir, { [name]: content })),
    /** `work` stands in for a script. Without it, the command itself is run. */
    run: (command: string, work = (): unknown => execSync(command, { cwd: dir, env: sandbox.env, stdio: 'pipe' })) =>
      use('Bash', { command }, work),
    stop: (reply = 'Done.') => send('Stop', { last_assistant_message: reply }),
  }
}
