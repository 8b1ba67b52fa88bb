import type { Preferences } from '../../../shared/desktop.ts'
import { call } from '../../service/bridge.ts'
import { useQuery, type Query } from '../../service/use-query.ts'
import { attempt } from '../../ui/toasts.tsx'

export function usePreferences(): Query<Preferences> & { readonly change: (changes: Partial<Preferences>) => void } {
  const query = useQuery('desktop.preferences', {})
  return { ...query, change: (changes) => attempt(call('desktop.setPreferences', changes).then(query.retry)) }
}
