import { useEffect, useRef, useState } from 'react'
import { toOutcome, type ErrorReport } from '../../shared/errors.ts'
import { showError } from './toasts.tsx'

export interface Action {
  readonly run: () => void
  readonly pending: boolean
  readonly error: ErrorReport | null
}

/** Runs work once at a time, for a view that shows the error itself. If that view has gone, a toast does. */
export function useAction(work: () => Promise<void>): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ pending: false, error: null })
  const mounted = useRef(false)
  useEffect(() => {
    mounted.current = true
    return () => {
      mounted.current = false
    }
  }, [])

  async function run(): Promise<void> {
    if (state.pending) return
    setState({ pending: true, error: null })
    const outcome = await toOutcome(work)
    if (mounted.current) setState({ pending: false, error: outcome.ok ? null : outcome.error })
    else if (!outcome.ok) showError(outcome.error)
  }

  return { ...state, run: () => void run() }
}
