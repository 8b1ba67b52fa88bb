import { randomUUID } from 'node:crypto'
import path from 'node:path'
import type { RunningService } from '../../service/start-service.ts'
import { DISCOUNT_FILES, type Files } from './sample-files.ts'

export interface SamplePrompt {
  readonly agent: 'claude' | 'gemini'
  readonly prompt: string
  readonly reply: string
  readonly files: Files
}

const HOOK_DEADLINE_MS = 30_000

/** What each agent calls the events of a turn, and its tool that writes a file. */
const NAMES = {
  claude: { begin: 'UserPromptSubmit', before: 'PreToolUse', after: 'PostToolUse', end: 'Stop', tool: 'Write' },
  gemini: { begin: 'BeforeAgent', before: 'BeforeTool', after: 'AfterTool', end: 'AfterAgent', tool: 'write_file' },
}

export const DISCOUNT_PROMPT: SamplePrompt = {
  agent: 'claude',
  prompt: 'Let customers enter a discount code',
  reply: 'The total now takes a code. `WELCOME` gives 10% off, and `SUMMIT` 25%.',
  files: DISCOUNT_FILES,
}

export const LATER_PROMPTS: readonly SamplePrompt[] = [
  {
    agent: 'gemini',
    prompt: 'Write a test for the cart',
    reply: 'I added a test of the subtotal. Run it with `node --test`.',
    files: {
      'test/cart.test.js': `import assert from 'node:assert'
import { test } from 'node:test'
import { subtotal } from '../src/cart.js'

test('the subtotal counts every item', () => {
  assert.equal(subtotal([{ cents: 1500, quantity: 2 }]), 3000)
})
`,
    },
  },
  {
    agent: 'claude',
    prompt: 'Make shipping free for orders over $100',
    reply: 'Shipping costs $7, and nothing for an order over $100.',
    files: { 'src/shipping.js': 'export function shipping(cents) {\n  return cents > 10_000 ? 0 : 700\n}\n' },
  },
]

/** Sends the hook events that an agent would, so that the prompt is recorded, and can be undone, like any other. */
export async function playPrompt(
  hooks: RunningService['hooks'],
  dir: string,
  { agent, prompt, reply, files }: SamplePrompt,
  write: (files: Files) => void,
): Promise<void> {
  const names = NAMES[agent]
  const session = { session_id: randomUUID(), cwd: dir }
  const send = (hook_event_name: string, fields: object = {}): Promise<string> => {
    const payload = JSON.stringify({ ...session, hook_event_name, ...fields })
    return hooks.answer({ agent, payload, env: {}, deadlineAtMs: Date.now() + HOOK_DEADLINE_MS })
  }
  await send(names.begin, { prompt })
  for (const [name, content] of Object.entries(files)) {
    const tool_input = { file_path: path.join(dir, name), content }
    const call = { tool_name: names.tool, tool_input, tool_use_id: randomUUID() }
    await send(names.before, call)
    write({ [name]: content })
    await send(names.after, { ...call, tool_response: {} })
  }
  await send(names.end, { last_assistant_message: reply, prompt_response: reply })
  await send('SessionEnd')
}
