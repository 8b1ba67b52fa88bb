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
  let lastText: string | undefined

  async function ask(): Promise<void> {
    waiting = false
    const outcome = await toOutcome(fetch)
    if (!outcome.ok) return store.setState({ error: outcome.error })
    const text = JSON.stringify(outcome.value)
    // An equal answer keeps its identity, so that nothing is drawn again.
    if (text !== lastText) store.setState({ value: outcome.value, error: null })
    else if (store.getState().error) store.setState({ error: null })
    lastText = text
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
