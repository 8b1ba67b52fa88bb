import { once } from 'node:events'
import { chmodSync, rmSync } from 'node:fs'
import { createServer, type IncomingMessage } from 'node:http'
import { prepareSocketFolder } from '../core/socket-address.ts'
import { BelayError, toOutcome } from '../shared/errors.ts'
import type { Service } from './service.ts'
import { DISABLED_HEADER } from './socket-client.ts'

const LARGEST_REQUEST_BYTES = 64 * 1024 * 1024

async function readJson(request: IncomingMessage): Promise<unknown> {
  const pieces: Buffer[] = []
  let bytes = 0
  for await (const piece of request as AsyncIterable<Buffer>) {
    bytes += piece.length
    if (bytes > LARGEST_REQUEST_BYTES)
      throw new BelayError('invalid_input', 'The request is over 64 MB.', 'Send less at a time.')
    pieces.push(piece)
  }
  try {
    return JSON.parse(Buffer.concat(pieces).toString() || '{}')
  } catch {
    throw new BelayError('invalid_input', 'The request is not JSON.', "Send the method's input as a JSON object.")
  }
}

/** Answers `POST /call/<method>` with an `Outcome`. The caller holds the service lock. Returns the function that stops it. */
export async function listen(service: Service, address: string): Promise<() => void> {
  const server = createServer((request, response) => {
    const origin = { checkpointsDisabled: request.headers[DISABLED_HEADER] === 'true' }
    const name = /^\/call\/(.+)$/.exec(request.url ?? '')?.[1]
    void toOutcome(async () => service.call(name, await readJson(request), origin)).then((outcome) =>
      response.writeHead(outcome.ok ? 200 : 400, { 'content-type': 'application/json' }).end(JSON.stringify(outcome)),
    )
  })
  const isFile = process.platform !== 'win32'
  prepareSocketFolder(address)
  // Whoever left this socket no longer holds the lock.
  if (isFile) rmSync(address, { force: true })
  await once(server.listen(address), 'listening')
  if (isFile) chmodSync(address, 0o600)
  return () => server.close()
}
