// Runs inside the namespaces: the mock model and one agent. When it ends, so does whatever the agent left running.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { openSync, readFileSync } from 'node:fs'
import { networkInterfaces } from 'node:os'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import type { AgentRun, Job } from './job.ts'
import { startMockModel } from './model/mock-model.ts'
import { MODEL_PORT } from './profiles.ts'

if (Object.keys(networkInterfaces()).join() !== 'lo') throw new Error('Loopback must be the only network interface.')

const { binary, args, cwd, env, script, timeoutMs, scratch } = (await json(process.stdin)) as Job
const model = await startMockModel(script, MODEL_PORT)

// Files, because a pipe would stay open for as long as any process that the agent left behind.
const [stdoutFile, stderrFile] = [join(scratch, 'stdout.txt'), join(scratch, 'stderr.txt')]
const agent = spawn(binary, args, {
  cwd,
  env,
  stdio: ['ignore', openSync(stdoutFile, 'w'), openSync(stderrFile, 'w')],
  timeout: timeoutMs,
  killSignal: 'SIGKILL',
})
await once(agent, 'exit')
await model.close()

const run: AgentRun = {
  exitCode: agent.exitCode,
  stdout: readFileSync(stdoutFile, 'utf8'),
  stderr: readFileSync(stderrFile, 'utf8'),
  requests: model.requests,
  unusedSteps: model.unusedSteps(),
}
process.stdout.write(JSON.stringify(run))
