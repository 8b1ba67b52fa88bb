import { OUTPUT_TOKENS, sendEvents, sendJson, textsOf, UNCACHED_TOKENS, type Content, type ModelApi } from './wire.ts'

interface Body {
  readonly contents: readonly { readonly role: string; readonly parts: Content }[]
  readonly tools?: readonly { readonly functionDeclarations?: readonly { readonly name: string }[] }[]
}

/** The generateContent API, for Gemini CLI. */
export const gemini: ModelApi = {
  path: /:(streamG|g)enerateContent$/,

  read(body, path) {
    const { contents, tools = [] } = body as Body
    return {
      model: /([^/]+):\w+$/.exec(path)?.[1] ?? '',
      tools: tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations.map(({ name }) => name)),
      userTexts: contents.flatMap(({ role, parts }) => (role === 'user' ? textsOf(parts) : [])),
      conversation: JSON.stringify(contents),
      wantsStructuredOutput: false,
      isStreamed: path.includes(':stream'),
    }
  },

  write(response, { isStreamed }, { text, call, tokens }) {
    const parts = [
      ...(text ? [{ text }] : []),
      ...(call ? [{ functionCall: { name: call.tool, args: call.input } }] : []),
    ]
    const body = {
      candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP', index: 0 }],
      usageMetadata: {
        promptTokenCount: tokens,
        cachedContentTokenCount: tokens - UNCACHED_TOKENS,
        candidatesTokenCount: OUTPUT_TOKENS,
        totalTokenCount: tokens + OUTPUT_TOKENS,
      },
    }
    if (isStreamed) sendEvents(response, [body])
    else sendJson(response, body)
  },
}
