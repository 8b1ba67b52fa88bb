import type { ToolCall } from './steps.ts'
import { OUTPUT_TOKENS, sendEvents, textsOf, UNCACHED_TOKENS, type Content, type ModelApi } from './wire.ts'

interface OfferedTool {
  readonly type: string
  readonly name?: string
  /** Set for a namespace. */
  readonly tools?: readonly OfferedTool[]
}

interface Item {
  readonly type?: string
  readonly role?: string
  readonly content?: Content
  readonly tools?: readonly OfferedTool[]
}

interface Body {
  readonly model: string
  readonly input: readonly Item[]
  readonly tools?: readonly OfferedTool[]
  readonly text?: { readonly format?: unknown }
}

function namesOf({ type, name = type, tools }: OfferedTool): string[] {
  return tools ? tools.flatMap(namesOf).map((inner) => `${name}.${inner}`) : [name]
}

function callItem({ tool, input, namespace }: ToolCall, serial: number): object {
  const common = { call_id: `call_mock_${serial}`, name: tool, namespace }
  return typeof input === 'string'
    ? { type: 'custom_tool_call', ...common, input }
    : { type: 'function_call', ...common, arguments: JSON.stringify(input) }
}

/** The Responses API, for Codex. */
export const openai: ModelApi = {
  path: /\/responses$/,

  read(body) {
    const { model, input, tools = [], text } = body as Body
    return {
      model,
      tools: [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap(namesOf),
      userTexts: input.flatMap(({ role, type, content }) =>
        role === 'user' || type === 'agent_message' ? textsOf(content) : [],
      ),
      conversation: JSON.stringify(input),
      wantsStructuredOutput: Boolean(text?.format),
      isStreamed: true,
    }
  },

  write(response, _, { serial, text, call, tokens }) {
    const message = {
      type: 'message',
      id: `msg_mock_${serial}`,
      role: 'assistant',
      content: [{ type: 'output_text', text }],
    }
    const items = [...(text ? [message] : []), ...(call ? [callItem(call, serial)] : [])]
    const usage = {
      input_tokens: tokens,
      input_tokens_details: { cached_tokens: tokens - UNCACHED_TOKENS },
      output_tokens: OUTPUT_TOKENS,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: tokens + OUTPUT_TOKENS,
    }
    const id = `resp_mock_${serial}`
    sendEvents(response, [
      { type: 'response.created', response: { id } },
      ...items.map((item) => ({ type: 'response.output_item.done', item })),
      { type: 'response.completed', response: { id, usage } },
    ])
  },
}
