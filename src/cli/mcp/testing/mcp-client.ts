import { Client } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { expect, onTestFinished } from 'vitest'
import { COMMAND, type Sandbox } from '../../testing/sandbox.ts'

type Input = Record<string, unknown>

export interface McpClient {
  readonly client: Client
  readonly pid: number
  /** Expects success, and returns the text. */
  readonly ask: (tool: string, input?: Input) => Promise<string>
  /** Expects an error result with a next step, and returns the text. */
  readonly refusal: (tool: string, input?: Input) => Promise<string>
  /** Returns the token of a new plan. */
  readonly plan: (input: Input) => Promise<string>
}

/** Starts the real `belay mcp` for one test. */
export async function startMcp(
  sandbox: Sandbox,
  { cwd = sandbox.project, flags = [] as string[] } = {},
): Promise<McpClient> {
  const [command, main] = COMMAND
  const env = sandbox.env as Record<string, string>
  const transport = new StdioClientTransport({ command, args: [main, ...flags, 'mcp'], cwd, env, stderr: 'ignore' })
  const client = new Client({ name: 'test', version: '1' })
  onTestFinished(() => client.close())
  await client.connect(transport)

  const call = async (name: string, input: Input, isError: boolean): Promise<string> => {
    const result = await client.callTool({ name, arguments: input })
    const text = result.content.map((part) => (part.type === 'text' ? part.text : '')).join('')
    expect(result.isError, text).toBe(isError)
    if (isError) expect(text).toMatch(/^Next: \S/m)
    return text
  }
  return {
    client,
    pid: transport.pid ?? 0,
    ask: (tool, input = {}) => call(tool, input, false),
    refusal: (tool, input = {}) => call(tool, input, true),
    plan: async (input) => {
      const text = await call('restore_plan', input, false)
      return /^token: (\S+)$/m.exec(text)?.[1] ?? expect.unreachable(text)
    },
  }
}
