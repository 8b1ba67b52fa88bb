import type { ServerResponse } from 'node:http'
import type { ToolCall } from './steps.ts'

/** What the mock needs from a request, whichever API it came by. */
export interface ModelRequest {
  readonly model: string
  readonly tools: readonly string[]
  readonly userTexts: readonly string[]
  /** Every message, tool call and tool result so far, as JSON. */
  readonly conversation: string
  readonly wantsStructuredOutput: boolean
  readonly isStreamed: boolean
}

export interface Reply {
  /** Makes ids unique. */
  readonly serial: number
  readonly text: string | undefined
  readonly call: ToolCall | undefined
  readonly tokens: number
}

export interface ModelApi {
  readonly path: RegExp
  readonly read: (body: unknown, path: string) => ModelRequest
  readonly write: (response: ServerResponse, request: ModelRequest, reply: Reply) => void
}

export const OUTPUT_TOKENS = 20
export const UNCACHED_TOKENS = 100

export type Content = string | readonly { readonly text?: string; readonly encrypted_content?: string }[] | undefined

export function textsOf(content: Content = []): string[] {
  return typeof content === 'string' ? [content] : content.flatMap((part) => part.text ?? part.encrypted_content ?? [])
}

export function sendJson(response: ServerResponse, body: unknown, status = 200): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
}

export function sendEvents(response: ServerResponse, events: readonly Readonly<Record<string, unknown>>[]): void {
  const frames = events.map((event) => {
    const name = typeof event['type'] === 'string' ? `event: ${event['type']}\n` : ''
    return `${name}data: ${JSON.stringify(event)}\n\n`
  })
  response.writeHead(200, { 'content-type': 'text/event-stream' }).end(frames.join(''))
}
