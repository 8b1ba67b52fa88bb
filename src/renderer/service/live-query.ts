import { createStore, type StoreApi } from 'zustand/vanilla'
import { toOutcome, type ErrorReport } from '../../shared/errors.ts'

/** With neither a value nor an error, the first answer is still on its way. A failed refresh keeps the last value. */
export interface QueryState<Value> {
  readonly value: Value | undefined
  readonly error: ErrorReport | null
}

export interface LiveQuery<Value> {
  readonly store: StoreApi<QueryState<Value>>
  /** Resolves once the store holds an answer that was asked for after this call. */
  readonly refresh: () => Promise<void>
}

/**
 * Keeps one answer up to date. Only one request is in flight at a time, so answers cannot overtake each other,
 * and all the refreshes asked for meanwhile share one more.
 */
export function createLiveQuery<Value>(fetch: () => Promise<Value>): LiveQuery<Value> {
  const store = createStore<QueryState<Value>>(() => ({ value: undefined, error: null }))
  let latest: Promise<void> = Promise.resolve()
  let waiting = false

  async function ask(): Promise<void> {
    waiting = false
    const outcome = await toOutcome(fetch)
    const { value, error } = store.getState()
    if (!outcome.ok) store.setState({ error: outcome.error })
    // An equal answer keeps its identity, so that nothing is drawn again.
    else if (JSON.stringify(outcome.value) !== JSON.stringify(value))
      store.setState({ value: outcome.value, error: null })
    else if (error) store.setState({ error: null })
  }

  function refresh(): Promise<void> {
    if (!waiting) {
      waiting = true
      latest = latest.then(ask)
    }
    return latest
  }

  return { store, refresh }
}
