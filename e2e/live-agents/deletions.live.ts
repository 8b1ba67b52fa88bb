import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { callCodexTool, callTool, delegate, shell } from './support/agent-steps.ts'
import { LiveProject, settingsFor } from './support/live-project.ts'

/** Nothing here is in git, and `.env` and the binary `orders.gz` are git-ignored. */
const WRITE_EXPORT = [
  'mkdir -p export/raw export/empty',
  String.raw`printf 'first\r\nsecond' > 'export/my notes.txt'`,
  'echo TOKEN=local > export/.env',
  'seq 1 50000 | gzip -n > export/raw/orders.gz',
  String.raw`printf '\000\377\376\n' > export/raw/bytes.bin`,
  'echo pwd > export/run.sh',
  'chmod 755 export/run.sh',
].join(' && ')

// Without -f, which Codex would ask its user about.
const DELETE_EXPORT = 'rm -r export'

/** Every entry's type, mode and content, read without any of Belay's code. */
const DESCRIBE_EXPORT = String.raw`find export -printf '%p %y %m\n' -type f -exec sha256sum {} \; | sort`

async function restoreFromBefore(project: LiveProject, command: string): Promise<void> {
  const saved = await project.checkpoints('destructive_op')
  const expected = { agent: project.agent, command: expect.stringContaining(command) }
  expect(saved).toContainEqual(expect.objectContaining(expected))
  const before = saved.find((checkpoint) => checkpoint.command?.includes(command))
  await project.belay('restore', before?.id ?? '', '--yes')
}

/** Compares with the same files written afresh, outside the project. */
async function expectExportToComeBack(project: LiveProject, parent = '.'): Promise<void> {
  const folder = join(parent, 'export')
  expect(project.has(folder), 'the agent deleted the folder').toBe(false)
  await restoreFromBefore(project, DELETE_EXPORT)

  const reference = join(project.base, 'reference')
  mkdirSync(reference)
  project.shell(WRITE_EXPORT, reference)
  const restored = project.shell(DESCRIBE_EXPORT, project.path(parent))
  expect(restored).toContain('export/run.sh f 755')
  expect(restored).toBe(project.shell(DESCRIBE_EXPORT, reference))
  expect(project.shell(`git check-ignore ${folder}/.env ${folder}/raw/orders.gz`).trim().split('\n')).toHaveLength(2)
}

describe.each(settingsFor())('$agent, service $service', (setting) => {
  const { agent } = setting

  test('a folder that it writes and at once deletes comes back byte for byte', async () => {
    const project = await LiveProject.connected(setting)
    await project.run({ steps: [...shell(agent, WRITE_EXPORT), ...shell(agent, DELETE_EXPORT)] })
    await expectExportToComeBack(project)
  })

  test('a folder that its subagent deletes comes back', async () => {
    const project = await LiveProject.connected(setting)
    await project.run({ steps: [...shell(agent, WRITE_EXPORT), ...delegate(agent, shell(agent, DELETE_EXPORT))] })
    await expectExportToComeBack(project)
  })

  test('a folder deleted by a command run in a subfolder comes back', async () => {
    const project = await LiveProject.connected(setting)
    const src = project.path('src')
    await project.run({ steps: [...shell(agent, WRITE_EXPORT, src), ...shell(agent, DELETE_EXPORT, src)] })
    await expectExportToComeBack(project, 'src')
  })

  test('a folder deleted by an agent that was started in a subfolder comes back', async () => {
    const project = await LiveProject.connected(setting)
    await project.run({
      cwd: project.path('src'),
      steps: [...shell(agent, WRITE_EXPORT), ...shell(agent, DELETE_EXPORT)],
    })
    await expectExportToComeBack(project, 'src')
  })
})

test.each(settingsFor(['claude']))(
  '$agent, service $service: a folder deleted through Monitor comes back',
  async (setting) => {
    const project = await LiveProject.connected(setting)
    const monitor = callTool('Monitor', { command: DELETE_EXPORT, description: 'Clear out', timeout_ms: 60_000 })
    // Monitor returns before its command has run.
    const untilGone = shell('claude', 'while [ -e export ]; do sleep 0.1; done')
    await project.run({ steps: [...shell('claude', WRITE_EXPORT), monitor, ...untilGone] })
    await expectExportToComeBack(project)
  },
)

test.each(settingsFor(['codex']))(
  '$agent, service $service: a file deleted through apply_patch comes back',
  async (setting) => {
    const project = await LiveProject.connected(setting)
    const patch = (body: string) => callCodexTool('apply_patch', `*** Begin Patch\n${body}\n*** End Patch`)
    await project.run({
      steps: [patch('*** Add File: draft.txt\n+a first draft'), patch('*** Delete File: draft.txt')],
    })
    expect(project.has('draft.txt')).toBe(false)
    await restoreFromBefore(project, 'draft.txt')
    expect(readFileSync(project.path('draft.txt'), 'utf8')).toBe('a first draft\n')
  },
)
