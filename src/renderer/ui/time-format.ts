const MINUTE_MS = 60_000
const HOUR_MS = 60 * MINUTE_MS
const DAY_MS = 24 * HOUR_MS

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' })
const SECONDS = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' })
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'full', timeStyle: 'long' })
const DAY = new Intl.DateTimeFormat(undefined, { weekday: 'short', day: 'numeric', month: 'short' })
const DAY_AND_YEAR = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' })

/** Local midnight, which identifies a day. */
export function startOfDayMs(time: string | number): number {
  return new Date(time).setHours(0, 0, 0, 0)
}

export function formatDay(time: string | number, nowMs: number): string {
  // Rounded, because a day on which the clocks change is not 24 hours long.
  const daysAgo = Math.round((startOfDayMs(nowMs) - startOfDayMs(time)) / DAY_MS)
  if (daysAgo === 0) return 'Today'
  if (daysAgo === 1) return 'Yesterday'
  const date = new Date(time)
  return (date.getFullYear() === new Date(nowMs).getFullYear() ? DAY : DAY_AND_YEAR).format(date)
}

export function formatAgo(time: string | number, nowMs: number): string {
  const agoMs = nowMs - new Date(time).getTime()
  if (agoMs < 10_000) return 'just now'
  if (agoMs < MINUTE_MS) return `${Math.floor(agoMs / 10_000) * 10} s ago`
  if (agoMs < HOUR_MS) return `${Math.floor(agoMs / MINUTE_MS)} min ago`
  if (agoMs < DAY_MS) return `${Math.floor(agoMs / HOUR_MS)} h ago`
  return `${Math.floor(agoMs / DAY_MS)} d ago`
}

/** For a row under a day's heading: relative today, and the time of day before that. */
export function formatWithinDay(time: string | number, nowMs: number): string {
  return startOfDayMs(time) === startOfDayMs(nowMs) ? formatAgo(time, nowMs) : CLOCK.format(new Date(time))
}

export function formatMoment(time: string | number, nowMs: number): string {
  return `${formatDay(time, nowMs)} ${SECONDS.format(new Date(time))}`
}

export function formatExact(time: string | number): string {
  return EXACT.format(new Date(time))
}
