import {
  OUTPUT_TOKENS,
  sendEvents,
  sendJson,
  textsOf,
  UNCACHED_TOKENS,
  type Content,
  type ModelApi,
  type Reply,
} from './wire.ts'

interface Body {
  readonly model: string
  readonly stream?: boolean
  readonly messages: readonly { readonly role: string; readonly content: Content }[]
  readonly tools?: readonly { readonly name: string }[]
}

/** Each block whole, and as a stream opens and fills it. */
function blocksOf({ serial, text, call }: Reply): { whole: object; start: object; delta: object }[] {
  const blocks = []
  if (text)
    blocks.push({
      whole: { type: 'text', text },
      start: { type: 'text', text: '' },
      delta: { type: 'text_delta', text },
    })
  if (call) {
    const start = { type: 'tool_use', id: `toolu_mock_${serial}`, name: call.tool, input: {} }
    const delta = { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
    blocks.push({ whole: { ...start, input: call.input }, start, delta })
  }
  return blocks
}

/** The Messages API, for Claude Code. */
export const anthropic: ModelApi = {
  path: /\/v1\/messages$/,

  read(body) {
    const { model, stream = false, messages, tools = [] } = body as Body
    return {
      model,
      tools: tools.map(({ name }) => name),
      userTexts: messages.flatMap(({ role, content }) => (role === 'user' ? textsOf(content) : [])),
      conversation: JSON.stringify(messages),
      wantsStructuredOutput: false,
      isStreamed: stream,
    }
  },

  write(response, { model, isStreamed }, reply) {
    const usage = {
      input_tokens: 10,
      cache_creation_input_tokens: UNCACHED_TOKENS - 10,
      cache_read_input_tokens: reply.tokens - UNCACHED_TOKENS,
      output_tokens: OUTPUT_TOKENS,
    }
    const message = {
      id: `msg_mock_${reply.serial}`,
      type: 'message',
      role: 'assistant',
      model,
      stop_sequence: null,
      usage,
    }
    const stop_reason = reply.call ? 'tool_use' : 'end_turn'
    const blocks = blocksOf(reply)
    if (!isStreamed) return sendJson(response, { ...message, content: blocks.map(({ whole }) => whole), stop_reason })
    sendEvents(response, [
      { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
      ...blocks.flatMap(({ start, delta }, index) => [
        { type: 'content_block_start', index, content_block: start },
        { type: 'content_block_delta', index, delta },
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage },
      { type: 'message_stop' },
    ])
  },
}
