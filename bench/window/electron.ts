import { createRequire } from 'node:module'
import { join } from 'node:path'
import type { Belay } from '../support/belay.ts'

export const BELAY_APP = join(import.meta.dirname, '../..')

/** Outside Electron, its package is the path of the program. */
export const electronProgram = (): string => createRequire(import.meta.url)('electron') as string

export function electronArguments(app: string): string[] {
  // Chromium refuses to run as root with its sandbox on.
  return ['-r', join(import.meta.dirname, 'probe-main.cjs'), app, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])]
}

/** That Belay's own environment, with the way to the display. */
export function desktopEnvironment({ env }: Belay): Record<string, string> {
  const { DISPLAY, XAUTHORITY, DBUS_SESSION_BUS_ADDRESS } = process.env
  const entries = Object.entries({ ...env, DISPLAY, XAUTHORITY, DBUS_SESSION_BUS_ADDRESS })
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== undefined))
}
