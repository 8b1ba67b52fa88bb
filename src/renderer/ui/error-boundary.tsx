import { Component, type ReactNode } from 'react'
import { toReport, type ErrorReport } from '../../shared/errors.ts'
import { ErrorState } from './states.tsx'

interface State {
  readonly error: ErrorReport | null
}

/** Keeps a view that fails to draw from taking the rest of the window with it. */
export class ErrorBoundary extends Component<{ readonly children: ReactNode }, State> {
  override state: State = { error: null }

  static getDerivedStateFromError(error: unknown): State {
    return { error: toReport(error) }
  }

  override render(): ReactNode {
    const { error } = this.state
    return error ? <ErrorState error={error} retry={() => this.setState({ error: null })} /> : this.props.children
  }
}
