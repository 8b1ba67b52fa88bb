import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import type { Step } from './harness/model/steps.ts'
import { agentBinary, BARE_PATH, runAgent } from './harness/run-agent.ts'
import { scratchPlace } from './support/scratch-place.ts'

async function summarize(sideSteps: Step[]): Promise<{ outcome: unknown; sent: string[]; tools: unknown[] }> {
  const place = scratchPlace('claude')
  const run = await runAgent('claude', place, {
    program: process.execPath,
    args: [join(import.meta.dirname, 'support/summarize-once.ts')],
    env: { PATH: `${dirname(agentBinary('claude'))}:${BARE_PATH}`, BELAY_HOME: join(place.home, 'belay') },
    sideSteps,
  })
  expect(run.exitCode, run.stderr).toBe(0)
  const { requests } = run
  return {
    outcome: JSON.parse(run.stdout),
    sent: requests.map(({ conversation }) => conversation),
    tools: requests.flatMap(({ tools }) => tools),
  }
}

test('the real Claude Code writes the summary, and is sent no secret and nothing from before the switch', async () => {
  const { outcome, sent, tools } = await summarize([{ text: 'Adds a 20% tax rate.' }])
  expect(outcome).toMatchObject({ checkpoint: { summary: 'Adds a 20% tax rate.', reason: 'Manual checkpoint' } })
  expect(sent).toEqual([expect.stringContaining('export const tax')])
  expect(sent.join()).not.toMatch(/swordfish|\.env|unsent/)
  expect(tools).toEqual([])
})

test('a failure changes nothing, and is shown', async () => {
  const { outcome } = await summarize(Array.from({ length: 5 }, () => ({ httpError: 400 })))
  expect(outcome).toMatchObject({
    checkpoint: { summary: null, warnings: [] },
    status: { problem: expect.stringContaining('400') },
  })
})
