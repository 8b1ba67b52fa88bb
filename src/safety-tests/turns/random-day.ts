import * as fs from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { HOOK_DEADLINE_MS } from '../../integrations/launcher/hook-protocol.ts'
import { ScriptedAgent } from '../../testing/agent.ts'
import { Engine } from '../../testing/engine.ts'
import { lines } from '../../testing/files.ts'
import { seeded } from '../../testing/seeded.ts'

// Three agents and a person change the same files at random. The model notes each write with the author that the
// events allow, from the rules in docs/prompts.md and none of Belay's code.

/** Each has a folder of its own, whose time is then that of its deletion. */
export const PATHS = ['one/a.txt', 'two/b.txt', 'three/c.txt', 'four/d.txt', 'five/e.txt']
/** Files' times are a few milliseconds coarse. */
const TICK_MS = 15
/** Longer than Belay allows for a hook to start. */
const PERMISSION_WAIT_MS = 400

const HOOKS = { prompt: 'UserPromptSubmit', before: 'PreToolUse', after: 'PostToolUse', stop: 'Stop' }
const DIALECTS = {
  claude: { ...HOOKS, turnField: 'prompt_id', shell: 'Bash', edit: (file_path) => ['Edit', { file_path }] },
  codex: {
    ...HOOKS,
    turnField: 'turn_id',
    shell: 'Bash',
    edit: (path) => ['apply_patch', { command: `*** Begin Patch\n*** Update File: ${path}\n*** End Patch` }],
  },
  gemini: {
    prompt: 'BeforeAgent',
    before: 'BeforeTool',
    after: 'AfterTool',
    stop: 'AfterAgent',
    shell: 'run_shell_command',
    edit: (file_path) => ['replace', { file_path }],
  },
}

export const linesOf = (text) => (text ?? '').split('\n').filter(Boolean)

export class RandomDay {
  /** `{ path, before, after, by, author, sharedBy }`. `by` really wrote it, and `author` is what can be known. */
  writes = []
  /** What happened, for a failure's message. */
  log = []
  /** The last write to each path since Belay had reason to save. */
  #unsaved = new Map()
  #count = 0

  static async begin(seed) {
    const files = Object.fromEntries(PATHS.slice(0, -1).map((path) => [path, lines(24, path)]))
    return new RandomDay(await Engine.added(files), seed)
  }

  constructor(engine, seed) {
    this.engine = engine
    this.random = seeded(Math.imul(seed, 2_654_435_761))
    this.sessions = Object.entries(DIALECTS).map(([name, dialect]) => {
      const agent = Object.assign(new ScriptedAgent(engine, name), { deadlineMs: HOOK_DEADLINE_MS })
      return { name, dialect, agent, turn: null, calls: [] }
    })
  }

  pick = (choices) => choices[Math.floor(this.random() * choices.length)]
  read = (path) => (fs.existsSync(this.engine.path(path)) ? this.engine.read(path) : null)

  async run(moves) {
    for (let move = 0; move < moves; move++) {
      const roll = this.random()
      if (roll < 0.15) await this.#write(this.pick(PATHS), null)
      else if (roll < 0.2) await this.#save()
      else await this.#move(this.pick(this.sessions))
    }
    for (const session of this.sessions) if (session.turn) await this.#endTurn(session, 'stop')
    await this.#save()
  }

  async #move(session) {
    const roll = this.random()
    const call = this.pick(session.calls)
    if (!session.turn) return this.#prompt(session)
    if (roll < 0.15) return this.#endTurn(session, this.pick(['stop', 'stop', 'escape']))
    if (!call || (roll < 0.25 && session.calls.length < 2)) return this.#start(session)
    if (call.isWaiting && call.kind === 'script') return this.#allow(session, call)
    if (call.kind !== 'edit' && call.kind !== 'read' && (call.writes === 0 || roll < 0.5))
      await this.#write(call.path ?? this.pick(PATHS), call)
    if (call.kind === 'edit' || this.random() < 0.7) await this.#finish(session, call)
  }

  async #save() {
    await this.engine.settle()
    this.#unsaved.clear()
  }

  async #send(session, name, rest = {}) {
    const { agent, dialect, turn } = session
    this.log.push(`${turn} ${name} ${JSON.stringify(rest).slice(0, 160)}`)
    await agent.send(name, { ...(dialect.turnField && { [dialect.turnField]: turn }), ...rest })
    if (!/Permission|Notification/.test(name)) this.#unsaved.clear()
  }

  #prompt(session) {
    session.turn = `${session.name} ${++this.#count}`
    return this.#send(session, session.dialect.prompt, { prompt: session.turn })
  }

  async #start(session) {
    const { dialect, name, turn } = session
    const kind = this.pick(['edit', 'edit', 'named', 'named', 'script', 'script', 'read'])
    const path = kind === 'script' ? undefined : this.pick(PATHS)
    const commands = {
      named: this.pick([`sed -i s/x/y/ ${path}`, `echo x >> ${path}`, `cp /tmp/x ${path}`]),
      script: 'node tool.js',
      read: `cat ${path}`,
    }
    const [tool_name, input] =
      kind === 'edit' ? dialect.edit(this.engine.path(path)) : [dialect.shell, { command: commands[kind] }]
    const id = `call ${++this.#count}`
    const event = {
      tool_name,
      tool_input: { description: id, ...input },
      ...(name !== 'gemini' && { tool_use_id: id }),
    }
    // An edit stays open only while it waits for permission.
    const isWaiting = kind === 'edit' || (kind === 'script' && this.random() < 0.3)
    await this.#send(session, dialect.before, event)
    session.calls.push({ kind, path, turn, event, isWaiting, wasAsked: isWaiting, beganMs: Date.now(), writes: 0 })
    if (!isWaiting) return
    if (name === 'gemini') await this.#send(session, 'Notification', { notification_type: 'ToolPermission' })
    else await this.#send(session, 'PermissionRequest', event)
  }

  /** Only Claude Code says when a command began, so the others' prompts are left open until they are denied. */
  async #allow({ name }, call) {
    if (name !== 'claude') return
    await sleep(PERMISSION_WAIT_MS)
    this.log.push(`${call.turn} allowed`)
    Object.assign(call, { isWaiting: false, beganMs: Date.now() })
  }

  async #finish(session, call) {
    const { name, dialect } = session
    const hasFailed = this.random() < 0.2
    const original = this.read(call.path ?? PATHS[0])
    if (call.kind === 'edit' && !hasFailed) await this.#write(call.path, call, name !== 'codex' && original !== null)
    const found = call.kind === 'edit' && !hasFailed ? original : null
    const answers = {
      claude: {
        tool_response: { originalFile: found },
        duration_ms: call.kind === 'edit' ? undefined : Date.now() - call.beganMs,
      },
      codex: { tool_response: `Exit code: ${Number(hasFailed)}\n` },
      gemini: {
        tool_response: hasFailed
          ? { error: { message: 'It failed.' } }
          : { returnDisplay: { filePath: this.engine.path(call.path ?? ''), originalContent: found } },
      },
    }
    const hook = hasFailed && name === 'claude' ? 'PostToolUseFailure' : dialect.after
    await this.#send(session, hook, { ...call.event, ...answers[name] })
    session.calls = session.calls.filter((other) => other !== call)
  }

  /** The calls that are left never report an end. */
  async #endTurn(session, how) {
    const { name, agent, dialect, calls } = session
    // One that was allowed and then interrupted cannot be told from one that was denied.
    for (const call of calls) if (call.wasAsked && !call.isWaiting) await this.#finish(session, call)
    if (how === 'escape' && name === 'claude') {
      await sleep(TICK_MS)
      const row = { type: 'user', message: { content: '[Request interrupted by user]' }, timestamp: new Date() }
      fs.mkdirSync(dirname(agent.transcript), { recursive: true })
      fs.appendFileSync(agent.transcript, `${JSON.stringify(row)}\n`)
      this.log.push(`${session.turn} Esc`)
      await sleep(TICK_MS)
    } else await this.#send(session, how === 'escape' && name === 'codex' ? 'Interrupt' : dialect.stop)
    Object.assign(session, { turn: null, calls: [] })
  }

  /** The turns whose calls could have made a write, as far as anyone who sees only the events can tell. */
  #suspects(path, writer): string[] {
    const running = this.sessions.flatMap(({ calls }) => calls).filter((call) => call === writer || !call.isWaiting)
    const naming = running.filter((call) => call.path === path && call.kind !== 'read')
    const calls = naming.length > 0 ? naming : running.filter(({ kind }) => kind === 'script')
    return [...new Set(calls.map(({ turn }) => String(turn)))]
  }

  async #write(path, call, isOriginalReported = false) {
    const naming = this.sessions.flatMap(({ calls }) => calls).filter((one) => one.path === path && one.kind !== 'read')
    const earlier = this.#unsaved.get(path)
    // Two writes between saves are one change, unless an edit tool says what it found.
    const canBeSplit = isOriginalReported && naming.length === 1 && earlier?.author === 'outside' && !this.#hasScript()
    if (earlier && !canBeSplit) await this.#save()

    const before = this.read(path)
    const after = this.#changed(before, call)
    if (after === null) this.engine.remove(path)
    else this.engine.write({ [path]: after })
    const suspects = this.#suspects(path, call)
    const author = suspects.length > 1 ? 'shared' : (suspects[0] ?? 'outside')
    const write = {
      path,
      before,
      after,
      by: call?.turn ?? 'hand',
      author,
      sharedBy: suspects.length > 1 ? suspects : [],
    }
    if (call) call.writes++
    this.writes.push(write)
    this.#unsaved.set(path, write)
    this.log.push(`  ${write.by} ${after === null ? 'deletes' : 'writes'} ${path}: ${write.author}`)
  }

  #hasScript() {
    return this.sessions.some(({ calls }) => calls.some(({ kind }) => kind === 'script'))
  }

  /** Every line is written only once, so a line tells which write it came from. */
  #changed(text, call) {
    const fresh = `line ${++this.#count}`
    if (text === null) return `${fresh}\n${fresh} too\n`
    if (call?.kind !== 'edit' && this.random() < 0.06) return null
    const all = linesOf(text)
    const [removed, ...added] = this.pick([[0, fresh], [1, fresh], all.length > 2 ? [1] : [0, fresh]])
    return `${all.toSpliced(Math.floor(this.random() * all.length), removed, ...added).join('\n')}\n`
  }
}
