import { ipcMain } from 'electron'
import Store from 'electron-store'
import { preferencesSchema, type Preferences } from '../shared/desktop.ts'
import { placementSchema, type Placement } from './placement.ts'

type PreferenceChanges = { readonly [Key in keyof Preferences]?: Preferences[Key] | undefined }

const { theme, diff_style, last_project_id } = preferencesSchema.shape

/** Each bad or missing value falls back by itself, so one typo does not cost the rest. */
const storedSchema = preferencesSchema.strip().extend({
  theme: theme.catch('system'),
  diff_style: diff_style.catch('unified'),
  last_project_id: last_project_id.catch(null),
})

/** The app's own preferences. What the command line also needs belongs to the service. */
export class PreferenceStore {
  readonly #store: Store

  constructor(folder: string) {
    this.#store = new Store({ cwd: folder, name: 'preferences', clearInvalidConfig: true })
    // electron-store opens this channel for renderers, and answers it without checking the sender.
    ipcMain.removeAllListeners('electron-store-get-data')
  }

  get(): Preferences {
    return storedSchema.parse({ ...this.#store.store })
  }

  update(changes: PreferenceChanges): Preferences {
    this.#store.set(Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined)))
    return this.get()
  }

  placement(): Placement | null {
    return placementSchema.safeParse(this.#store.get('window')).data ?? null
  }

  savePlacement(placement: Placement): void {
    this.#store.set('window', placement)
  }
}
