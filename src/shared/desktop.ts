import { z } from 'zod'
import type { Outcome } from './errors.ts'
import type { Notice, ServiceEvent } from './events.ts'
import { returns } from './methods.ts'

export const preferencesSchema = z.strictObject({
  theme: z.enum(['system', 'light', 'dark']),
  diff_style: z.enum(['unified', 'split']),
  last_project_id: z.string().nullable(),
})

export type Preferences = z.infer<typeof preferencesSchema>

/** What only the desktop app can do. A picker returns null when it is dismissed. */
export const DESKTOP_METHODS = {
  'desktop.preferences': returns<Preferences>()(z.strictObject({})),
  'desktop.setPreferences': returns<Preferences>()(preferencesSchema.partial()),
  'desktop.pickFolder': returns<string | null>()(z.strictObject({ title: z.string() })),
  'desktop.pickSaveFile': returns<string | null>()(z.strictObject({ title: z.string(), name: z.string() })),
  'desktop.reveal': returns<null>()(z.strictObject({ path: z.string() })),
  'desktop.copy': returns<null>()(z.strictObject({ text: z.string() })),
}

export type DesktopEvent =
  | { readonly type: 'command'; readonly command: 'add-project' | 'checkpoint-now' | 'open-settings' }
  /** The tray asks for a project, and perhaps for its board with one card open. */
  | { readonly type: 'show'; readonly project_id: string; readonly board: { readonly task_id: string | null } | null }
  /** A notification was clicked. */
  | { readonly type: 'open'; readonly project_id: string; readonly notice: Notice }

export type WindowEvent = ServiceEvent | DesktopEvent

/** `window.belay`: the transport that the preload script gives the page. */
export interface Bridge {
  /** Calls a method of `API` or `DESKTOP_METHODS`. */
  readonly call: (name: string, input: unknown) => Promise<Outcome<unknown>>
  /** Returns the function that unsubscribes. */
  readonly subscribe: (listener: (event: WindowEvent) => void) => () => void
  /** The path on disk of a dropped `File`. */
  readonly pathOf: (file: unknown) => string
}
