import { useSyncExternalStore, type ReactNode } from 'react'
import { formatAgo, formatDay, formatExact } from './time-format.ts'

const listeners = new Set<() => void>()
let timer: ReturnType<typeof setInterval> | undefined

function everySecond(listener: () => void): () => void {
  listeners.add(listener)
  timer ??= setInterval(() => listeners.forEach((notify) => notify()), 1000)
  return () => {
    listeners.delete(listener)
    if (listeners.size > 0) return
    clearInterval(timer)
    timer = undefined
  }
}

/** A value that depends on the time. The component is drawn again only when that value changes. */
export function useClock<Value extends string | number>(read: (nowMs: number) => Value): Value {
  return useSyncExternalStore(everySecond, () => read(Date.now()))
}

interface TimeProps {
  readonly at: string
  readonly format?: (time: string, nowMs: number) => string
}

/** A local time, relative by default, with the exact one on hover. */
export function Time({ at, format = formatAgo }: TimeProps): ReactNode {
  return (
    <time dateTime={at} title={formatExact(at)}>
      {useClock((nowMs) => format(at, nowMs))}
    </time>
  )
}

export function Day({ startMs }: { readonly startMs: number }): ReactNode {
  return useClock((nowMs) => formatDay(startMs, nowMs))
}
