import { BelayError } from '../../shared/errors.ts'

/** Questions go to stderr, so they are still seen when stdout is piped. */
export function canAsk(): boolean {
  return process.stdin.isTTY && process.stderr.isTTY
}

/** Returns only on a yes. */
export async function confirmOrCancel(message: string): Promise<void> {
  const { confirm } = await import('@clack/prompts')
  const answer = await confirm({ message, initialValue: false, output: process.stderr })
  if (answer !== true) throw new BelayError('cancelled', 'Cancelled. Nothing was changed.', '')
}
