import { useCallback, useDeferredValue, useState, useSyncExternalStore } from 'react'
import { call, type MethodInput, type MethodName, type MethodResult } from './bridge.ts'
import { createLiveQuery, type LiveQuery, type QueryState } from './live-query.ts'

export interface Query<Value> extends QueryState<Value> {
  readonly retry: () => void
}

interface QueryOptions {
  /** The answer can never change, so `refreshQueries` skips it. */
  readonly fixed?: boolean
  /** Shows the previous input's answer until this one's arrives. */
  readonly keepPrevious?: boolean
}

interface Entry {
  readonly query: LiveQuery<unknown>
  readonly fixed: boolean
  readers: number
}

const LOADING: QueryState<never> = { value: undefined, error: null }
const KEEP_EARLY_MS = 1000
const entries = new Map<string, Entry>()

function read(key: string, fixed: boolean, onChange: () => void): () => void {
  let entry = entries.get(key)
  if (!entry) {
    const [name, input] = JSON.parse(key) as [MethodName, MethodInput<MethodName>]
    entry = { query: createLiveQuery(() => call(name, input)), fixed, readers: 0 }
    entries.set(key, entry)
    void entry.query.refresh()
  }
  const held = entry
  held.readers += 1
  const unsubscribe = held.query.store.subscribe(onChange)
  return () => {
    unsubscribe()
    held.readers -= 1
    // Deferred, so that a view which replaces this one in the same render finds the answer still there.
    queueMicrotask(() => {
      if (held.readers === 0 && entries.get(key) === held) entries.delete(key)
    })
  }
}

/** Asks ahead of the view that will need the answer, and keeps it for long enough for that view to be drawn. */
export function prefetchQuery<Name extends MethodName>(name: Name, input: MethodInput<Name>): void {
  const release = read(JSON.stringify([name, input]), false, () => undefined)
  setTimeout(release, KEEP_EARLY_MS)
}

const refreshers = new Set<() => Promise<void>>()

/** Has `refreshQueries` also refresh something that fetches for itself. Returns the function that ends that. */
export function onRefresh(refresh: () => Promise<void>): () => void {
  refreshers.add(refresh)
  return () => void refreshers.delete(refresh)
}

/** Asks again for everything that is on screen. */
export async function refreshQueries(): Promise<void> {
  const live = [...entries.values()].filter(({ fixed }) => !fixed).map(({ query }) => query.refresh)
  await Promise.all([...refreshers, ...live].map((refresh) => refresh()))
}

/** A method's answer, kept up to date and shared by every component that asks the same thing. */
export function useQuery<Name extends MethodName>(
  name: Name,
  input: MethodInput<Name>,
  { fixed = false, keepPrevious = false }: QueryOptions = {},
): Query<MethodResult<Name>> {
  const key = JSON.stringify([name, input])
  const subscribe = useCallback((onChange: () => void) => read(key, fixed, onChange), [key, fixed])
  const latest = useSyncExternalStore(subscribe, () => entries.get(key)?.query.store.getState() ?? LOADING)
  // React renders a store's change without yielding. The first answer brings a whole view, so defer that one.
  const awaitedKey = useDeferredValue(latest.value === undefined && !latest.error ? key : null)
  const state = awaitedKey === key ? LOADING : latest
  const [previous, setPrevious] = useState<unknown>()
  if (keepPrevious && state.value !== undefined && state.value !== previous) setPrevious(state.value)
  return {
    value: (state.value ?? (state.error ? undefined : previous)) as MethodResult<Name> | undefined,
    error: state.error,
    retry: () => void entries.get(key)?.query.refresh(),
  }
}
