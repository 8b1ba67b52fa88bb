import { request, type IncomingMessage } from 'node:http'
import { text } from 'node:stream/consumers'
import { isPrivate } from '../core/socket-address.ts'
import { BelayError, systemCode, toReport, type Outcome } from '../shared/errors.ts'
import type { Origin } from './project-context.ts'

export const DISABLED_HEADER = 'belay-checkpoints-disabled'

/** Null if no service is listening, in which case nothing was sent. */
export async function callService(
  address: string,
  name: string,
  input: unknown,
  origin: Origin,
): Promise<Outcome<unknown> | null> {
  if (!isPrivate(address)) return null
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const headers = { 'content-type': 'application/json', [DISABLED_HEADER]: String(origin.checkpointsDisabled) }
      request({ socketPath: address, method: 'POST', path: `/call/${name}`, headers, agent: false }, resolve)
        .on('error', reject)
        .end(JSON.stringify(input))
    })
    return JSON.parse(await text(response)) as Outcome<unknown>
  } catch (error) {
    if (['ENOENT', 'ECONNREFUSED'].includes(systemCode(error) ?? '')) return null
    throw new BelayError(
      'io',
      `The Belay service stopped before it answered (${toReport(error).message}).`,
      'Run the command again: it works without the service too.',
      { cause: error },
    )
  }
}
