import { stripVTControlCharacters } from 'node:util'
import { McpServer, type CallToolResult, type StandardSchemaWithJSON } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import manifest from '../../../package.json' with { type: 'json' }
import type { Environment } from '../../core/base/home.ts'
import { connect, type Client } from '../../service/connect.ts'
import { MCP_SERVER_NAME } from '../../shared/agents.ts'
import { BelayError, toOutcome, type Outcome } from '../../shared/errors.ts'
import { warnAboutError } from '../context/context.ts'
import { warn } from '../terminal/streams.ts'
import { plain, type Lines } from '../terminal/text.ts'
import { AUTHORSHIP_TOOLS } from './tools/authorship.ts'
import { BOARD_TOOLS } from './tools/board.ts'
import { checkpoint, list, pause } from './tools/checkpoints.ts'
import { CHUNK_TOOLS } from './tools/chunks.ts'
import { diff } from './tools/diff.ts'
import { dirInProject } from './tools/project-scope.ts'
import { restore, restorePlan, smartRollback } from './tools/restore.ts'
import { PlanTokens, type PreparedCall, type Tool } from './tools/tool.ts'
import { TURN_TOOLS } from './tools/turns.ts'

/** Every MCP tool. None may delete or unpin a checkpoint, change a setting, or write outside the project. */
const TOOLS: readonly Tool[] = [
  checkpoint,
  list,
  diff,
  pause,
  restorePlan,
  restore,
  ...TURN_TOOLS,
  ...AUTHORSHIP_TOOLS,
  ...BOARD_TOOLS,
  smartRollback,
  ...CHUNK_TOOLS,
]

/** The engine is loaded on demand, and an agent may keep this process running across a rebuild of Belay. */
function explainUpgrade(error: unknown): never {
  if (!(error instanceof Error && 'code' in error && error.code === 'ERR_MODULE_NOT_FOUND')) throw error
  throw new BelayError(
    'refused',
    'Belay has been upgraded or moved since this MCP server started.',
    'Ask the user to restart the server, or the agent.',
    { cause: error },
  )
}

/** Runs tool calls one at a time, each on a new client, so that no store stays open and the service may restart. */
class ToolRunner {
  readonly #startDir: string
  readonly #env: Environment
  readonly #plans = new PlanTokens()
  #idle: Promise<void> = Promise.resolve()

  constructor(startDir: string, env: Environment) {
    this.#startDir = startDir
    this.#env = env
  }

  run(prepared: PreparedCall, cancelled: AbortSignal): Promise<Lines> {
    let client: Client | undefined
    const answer = this.#idle.then(async () => {
      cancelled.throwIfAborted()
      client = await connect(this.#env)
      const { call } = client
      const dir = await dirInProject(call, this.#startDir, prepared.dir)
      return prepared.run({ call, dir, env: this.#env, plans: this.#plans })
    })
    // The answer does not wait for the archives and clean-up that closing may do.
    const close = (): Promise<void> | undefined => client?.close()
    this.#idle = answer.then(close, close).catch(warnAboutError)
    return answer.catch(explainUpgrade)
  }
}

const INSTRUCTIONS =
  'Belay keeps checkpoints of this project, including files that git does not track. ' +
  'When files were deleted or damaged, find the checkpoint with `list`, call `restore_plan`, ' +
  'show the plan to the user, and then call `restore`. To take out what one prompt did, use `turns` and `undo_plan`.'

/** Publishes a tool's schema without validating: the tool validates for itself, so that its errors have a hint. */
function advertised({ input }: Tool): StandardSchemaWithJSON {
  const { version, vendor, jsonSchema } = input['~standard']
  return { '~standard': { version, vendor, jsonSchema, validate: (value) => ({ value }) } }
}

/** Gemini CLI adds this argument to every tool for its own scheduler, and passes it on. */
function withoutClientArguments(input: unknown): unknown {
  return Object.fromEntries(Object.entries(input ?? {}).filter(([name]) => name !== 'wait_for_previous'))
}

function toResult(outcome: Outcome<Lines>): CallToolResult {
  const lines = outcome.ok ? outcome.value : [plain(outcome.error.message), `Next: ${plain(outcome.error.hint)}`]
  const text = stripVTControlCharacters(lines.join('\n')).toWellFormed()
  return { content: [{ type: 'text', text }], isError: !outcome.ok }
}

function createServer(runner: ToolRunner): McpServer {
  const identity = { name: MCP_SERVER_NAME, title: 'Belay', version: manifest.version }
  const server = new McpServer(identity, { instructions: INSTRUCTIONS })
  for (const tool of TOOLS) {
    const { name, title, description, effect } = tool
    const annotations = { readOnlyHint: effect === 'reads', destructiveHint: effect === 'risks', openWorldHint: false }
    server.registerTool(
      name,
      { title, description, annotations, inputSchema: advertised(tool) },
      async (input, { mcpReq }) =>
        toResult(await toOutcome(() => runner.run(tool.prepare(withoutClientArguments(input)), mcpReq.signal))),
    )
  }
  return server
}

/** Only stdin keeps the process alive, so it ends when that closes and the call under way is done. */
export function serveMcp(startDir: string, env: Environment): void {
  const runner = new ToolRunner(startDir, env)
  serveStdio(() => createServer(runner), { onerror: ({ message }) => warn(message) })
}
