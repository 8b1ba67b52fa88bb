import type { ApiCaller } from '../shared/api.ts'
import { toReport } from '../shared/errors.ts'
import { EXIT } from './exit-codes.ts'
import { print, printJson, warn } from './terminal/streams.ts'
import type { Lines } from './terminal/text.ts'
import { leaveWorkingDirectory, type WorkingDirectory } from './working-directory.ts'

/** Filled in while the command line is parsed. */
export interface GlobalFlags {
  /** Each `-C`, relative to the one before it. */
  readonly dirs: string[]
  json: boolean
  yes: boolean
}

export interface Session {
  readonly call: ApiCaller
  /** Where the user is. Files that a command writes outside the project are relative to it. */
  readonly cwd: WorkingDirectory
  /** Picks the project and the root. */
  readonly dir: string
  readonly json: boolean
  readonly yes: boolean
}

/** Commands return their answer rather than print it, so `--json` gives one value, or none on failure. */
export interface Reply {
  readonly json: unknown
  /** Bytes are passed on untouched. */
  readonly text: Lines | Uint8Array
  readonly partial?: boolean
}

export type Runner = (command: (session: Session) => Promise<Reply>) => Promise<void>

export function createRunner(flags: GlobalFlags): Runner {
  return async (command) => {
    const cwd = leaveWorkingDirectory()
    const dir = cwd.resolve(...flags.dirs)
    // Loaded only now, so that help and usage errors do not wait for the engine.
    const { connect } = await import('../service/connect.ts')
    const client = await connect(process.env)
    try {
      const reply = await command({ call: client.call, cwd, dir, json: flags.json, yes: flags.yes })
      if (flags.json) printJson(reply.json)
      else print(reply.text)
      if (reply.partial) process.exitCode = EXIT.partial
    } finally {
      // The command's own outcome stands, whatever becomes of the tidying after it.
      await client.close().catch((error: unknown) => {
        const { message, hint } = toReport(error)
        warn(message, hint)
      })
    }
  }
}
