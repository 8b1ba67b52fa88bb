import type { LoggedRequest } from './model/mock-model.ts'
import type { ModelScript, Step } from './model/steps.ts'

/** What goes into the namespaces, as JSON on stdin. */
export interface Job {
  readonly binary: string
  readonly args: readonly string[]
  readonly cwd: string
  readonly env: Readonly<Record<string, string>>
  readonly script: ModelScript
  readonly timeoutMs: number
  /** A private folder for the agent's output. */
  readonly scratch: string
}

/** What comes out, as JSON on stdout. */
export interface AgentRun {
  /** Null when it ran out of time. */
  readonly exitCode: number | null
  readonly stdout: string
  readonly stderr: string
  readonly requests: readonly LoggedRequest[]
  readonly unusedSteps: readonly Step[]
}
