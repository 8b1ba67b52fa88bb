import { useState } from 'react'
import { toOutcome, type ErrorReport } from '../../../shared/errors.ts'
import { DEFAULT_SETTINGS, type SettingKey, type Settings, type SettingValue } from '../../../shared/settings.ts'
import { call, type MethodInput } from '../../service/bridge.ts'
import { refreshQueries, useQuery } from '../../service/use-query.ts'
import { useDir } from '../projects/project-scope.tsx'

/** The keys whose values are of one type. */
export type KeyOf<Value> = { [Key in SettingKey]: Settings[Key] extends Value ? Key : never }[SettingKey]

export interface Setting<Value> {
  readonly value: Value
  readonly set: (value: Value) => void
  /** Why the last change was refused. */
  readonly error: ErrorReport | null
}

export function toJson(value: SettingValue): MethodInput<'settings.set'>['value'] {
  return typeof value === 'object' && value !== null ? [...value] : value
}

/** One setting. A change shows at once, and gives way to the service's value when that has answered. */
export function useSetting<Key extends SettingKey>(key: Key): Setting<Settings[Key]> {
  const dir = useDir()
  const values = useQuery('settings.get', { dir }).value?.values ?? DEFAULT_SETTINGS
  const [unsaved, setUnsaved] = useState<{ readonly value: Settings[Key] } | null>(null)
  const [error, setError] = useState<ErrorReport | null>(null)

  async function save(value: Settings[Key]): Promise<void> {
    const change = { value }
    setUnsaved(change)
    const outcome = await toOutcome(() => call('settings.set', { dir, key, value: toJson(value) }))
    setError(outcome.ok ? null : outcome.error)
    await refreshQueries()
    setUnsaved((latest) => (latest === change ? null : latest))
  }

  return { value: unsaved ? unsaved.value : values[key], set: (value) => void save(value), error }
}
