export type ErrorKind =
  | 'invalid_input'
  | 'not_found'
  | 'not_registered'
  | 'refused'
  | 'plan_changed'
  | 'cancelled'
  | 'busy'
  | 'git_missing'
  | 'damaged'
  | 'newer_format'
  | 'io'
  | 'internal'

/** An error as it crosses a thread, the socket or IPC. */
export interface ErrorReport {
  readonly kind: ErrorKind
  /** What went wrong, as a sentence. */
  readonly message: string
  /** What to do next, as a sentence. */
  readonly hint: string
}

export class BelayError extends Error {
  readonly kind: ErrorKind
  readonly hint: string

  constructor(kind: ErrorKind, message: string, hint: string, options?: ErrorOptions) {
    super(message, options)
    this.name = 'BelayError'
    this.kind = kind
    this.hint = hint
  }
}

const HINT_BY_SYSTEM_CODE: Readonly<Record<string, string>> = {
  ENOSPC: 'Free some disk space, then try again.',
  EDQUOT: 'Free some disk space, then try again.',
  EACCES: 'Check the permissions of that path, then try again.',
  EPERM: 'Check the permissions of that path, then try again.',
  EROFS: 'Make that disk writable, then try again.',
  ENOENT: 'Check that the path exists, then try again.',
  EIO: 'Check the disk for faults, then try again.',
}

/** The `code` of a failed system call, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  const code = error instanceof Error && 'code' in error ? error.code : undefined
  return typeof code === 'string' && /^E[A-Z]+$/.test(code) ? code : undefined
}

export function toReport(error: unknown): ErrorReport {
  if (error instanceof BelayError) return { kind: error.kind, message: error.message, hint: error.hint }
  const message = error instanceof Error ? error.message : String(error)
  const code = systemCode(error)
  if (code) return { kind: 'io', message, hint: HINT_BY_SYSTEM_CODE[code] ?? 'Check that path, then try again.' }
  return {
    kind: 'internal',
    message,
    hint: "Try again. If it happens again, the logs in Belay's data folder say more.",
  }
}

export type Outcome<T> = { readonly ok: true; readonly value: T } | { readonly ok: false; readonly error: ErrorReport }

/** Turns a rejection into plain data, which keeps its kind and hint across a boundary. */
export async function toOutcome<T>(work: () => T | Promise<T>): Promise<Outcome<T>> {
  try {
    return { ok: true, value: await work() }
  } catch (error) {
    return { ok: false, error: toReport(error) }
  }
}

export function unwrap<T>(outcome: Outcome<T>): T {
  if (outcome.ok) return outcome.value
  throw new BelayError(outcome.error.kind, outcome.error.message, outcome.error.hint)
}
