import { checkpointsDisabled, prepareHome, type Environment } from '../core/home.ts'
import { socketAddress } from '../core/socket-address.ts'
import type { ApiCaller } from '../shared/api.ts'
import { unwrap } from '../shared/errors.ts'
import type { Service } from './service.ts'
import { callService } from './socket-client.ts'

export interface Client {
  readonly call: ApiCaller
  /** With no service running, this finishes archives and clean-up. */
  readonly close: () => Promise<void>
}

/** Talks to the running service, or does the same work in this process when there is none. */
export function connect(env: Environment): Promise<Client> {
  const origin = { checkpointsDisabled: checkpointsDisabled(env) }
  let local: ReturnType<typeof openLocally> | undefined
  return Promise.resolve().then(() => {
    const home = prepareHome(env)
    const call = async (name: string, input: unknown): Promise<unknown> => {
      const answer = await callService(socketAddress(home), name, input, origin)
      if (answer) return unwrap(answer)
      const { service } = await (local ??= openLocally(home, env))
      return service.call(name, input, origin)
    }
    const close = async (): Promise<void> => {
      const opened = await local
      local = undefined
      await opened?.service.close().finally(opened.stopLogging)
    }
    return { call: call as ApiCaller, close }
  })
}

/** The engine is loaded only here, so that a command that the service answers starts quickly. */
export async function openLocally(
  home: string,
  env: Environment,
): Promise<{ service: Service; stopLogging: () => void }> {
  const [{ Service }, { ProjectSession }, { startLogging }] = await Promise.all([
    import('./service.ts'),
    import('./project-session.ts'),
    import('./logging.ts'),
  ])
  const service = new Service({ host: 'command', home, env, open: (options) => new ProjectSession(options) })
  return { service, stopLogging: startLogging(home, 'command') }
}
