import { setTimeout as sleep } from 'node:timers/promises'
import { getLogger } from '@logtape/logtape'
import type { AgentEnvironment } from '../../agents/hook-protocol.ts'
import { hookAnswer, readEvent } from '../../agents/hooks/read-event.ts'
import type { ToolCall } from '../../core/agents/agent-event.ts'
import { MINUTE_MS } from '../../core/clock.ts'
import type { Registration, Registry } from '../../core/project/registry.ts'
import type { Agent } from '../../shared/agents.ts'
import { toReport } from '../../shared/errors.ts'
import type { Metadata } from '../../shared/snapshots.ts'
import type { ProjectHost } from '../project-session.ts'
import { routesOf, routesOfEvent } from './routes.ts'

const log = getLogger(['belay', 'hook'])

export interface HookCall {
  readonly agent: Agent
  readonly payload: string
  readonly env: AgentEnvironment
  readonly deadlineAtMs: number
}

/** Lets a project note its own miss first. */
const GRACE_MS = 100
/** A script can wait for its save as long as it can for the lock. */
const GUARD_DEADLINE_MS = 10 * MINUTE_MS

/** Takes agents' events and guarded commands to the projects that they concern. */
export class HookDesk {
  readonly #registry: Registry
  readonly #userHome: string
  readonly #hostOf: (registration: Registration) => ProjectHost

  constructor(registry: Registry, userHome: string, hostOf: (registration: Registration) => ProjectHost) {
    this.#registry = registry
    this.#userHome = userHome
    this.#hostOf = hostOf
  }

  /** Returns the hook's output, by the deadline whatever the projects do. */
  async answer({ agent, payload, env, deadlineAtMs }: HookCall): Promise<string> {
    const event = readEvent(agent, payload, env)
    if (!event) {
      log.warn('A hook of {agent} sent something that is not an event', { agent })
      return ''
    }
    const routes = routesOfEvent(this.#registry, event, this.#userHome)
    const answers = routes.map(async ({ registration, roots }, index) => {
      try {
        const request = { kind: 'agent', event, roots, isAtHome: index === 0, deadlineAtMs } as const
        return (await this.#hostOf(registration).request(request)) as string[]
      } catch (error) {
        log.error('An event for {path} failed: {message}', {
          path: registration.path,
          message: toReport(error).message,
        })
        return []
      }
    })
    const stop = new AbortController()
    const late = sleep(Math.max(0, deadlineAtMs + GRACE_MS - Date.now()), [], { signal: stop.signal })
    const messages = await Promise.race([Promise.all(answers), late]).finally(() => stop.abort())
    return hookAnswer(event, messages.flat())
  }

  /** Returns the snapshot of each root that was saved, or null if the command concerns no project. */
  async guard(
    phase: 'before' | 'after',
    { dir, command, id }: { dir: string; command: string; id: string },
  ): Promise<Metadata[] | null> {
    const call: ToolCall = { id, name: 'guard', effect: { type: 'shell', command, dir } }
    const routes = routesOf(this.#registry, [], call.effect, this.#userHome)
    const deadlineAtMs = Date.now() + GUARD_DEADLINE_MS
    const saved = routes.map(({ registration, roots }) =>
      this.#hostOf(registration).request({ kind: 'guard', phase, call, roots, deadlineAtMs }),
    )
    return routes.length === 0 ? null : ((await Promise.all(saved)) as Metadata[][]).flat()
  }

  /** The service took an event and gave no answer, so what the event was is not known. */
  async noteUnanswered(agent: Agent, dir: string, maySave: boolean): Promise<void> {
    const found = this.#registry.find(dir)
    if (found) await this.#hostOf(found.registration).request({ kind: 'unanswered', agent, root: found.path, maySave })
  }
}
