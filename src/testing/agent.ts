import { execSync } from 'node:child_process'
import { join } from 'node:path'

/** Sends an engine the hook events of one session, and really runs its commands. */
export class ScriptedAgent {
  calls = 0
  env = {}
  deadlineMs = 60_000

  constructor(engine, agent = 'claude', session = 'first') {
    Object.assign(this, { engine, agent, session, cwd: engine.dir })
    this.transcript = join(engine.env.HOME, `.${agent}`, 'projects', 'shop', `${session}.jsonl`)
  }

  async raw(event) {
    await this.engine.call('projects.list')
    const call = { agent: this.agent, payload: JSON.stringify(event), env: this.env }
    return this.engine.service.hooks.answer({ ...call, deadlineAtMs: Date.now() + this.deadlineMs })
  }

  send(hook_event_name, rest = {}) {
    return this.raw({
      session_id: this.session,
      cwd: this.cwd,
      transcript_path: this.transcript,
      hook_event_name,
      ...rest,
    })
  }

  /** Returns the function that ends the call. */
  async start(tool_name, tool_input, rest = {}) {
    const call = { tool_name, tool_input, tool_use_id: `call-${++this.calls}`, ...rest }
    await this.send('PreToolUse', call)
    return (tool_response = {}) => this.send('PostToolUse', { ...call, tool_response })
  }

  async run(command, rest = {}) {
    const end = await this.start('Bash', { command }, rest)
    execSync(command, { cwd: this.cwd, env: this.engine.env, stdio: 'pipe' })
    return end()
  }

  async createTask(id, subject, rest = {}) {
    await (
      await this.start('TaskCreate', { subject, ...rest })
    )({ task: { id, subject } })
  }

  async updateTask(taskId, changes) {
    return (await this.start('TaskUpdate', { taskId, ...changes }))({ success: true })
  }
}
