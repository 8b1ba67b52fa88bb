const MINUTE_MS = 60_000

const twoDigits = (value: number): string => String(value).padStart(2, '0')
const clock = (time: Date): string => `${twoDigits(time.getHours())}:${twoDigits(time.getMinutes())}`

/** "just now", "12 min ago", "today 09:30", "yesterday 18:02", "Mar 4 11:15", in the local time zone. */
export function relativeTime(timestamp: string, now = new Date()): string {
  const time = new Date(timestamp)
  const minutes = Math.trunc((now.getTime() - time.getTime()) / MINUTE_MS)
  if (minutes === 0) return 'just now'
  if (minutes > 0 && minutes < 60) return `${minutes} min ago`
  const yesterday = new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1)
  if (time.toDateString() === now.toDateString()) return `today ${clock(time)}`
  if (time.toDateString() === yesterday.toDateString()) return `yesterday ${clock(time)}`
  const year = time.getFullYear() === now.getFullYear() ? undefined : 'numeric'
  return `${time.toLocaleDateString('en-US', { year, month: 'short', day: 'numeric' })} ${clock(time)}`
}

/** "2026-03-04 11:15:09", in the local time zone. */
export function exactTime(timestamp: string): string {
  const time = new Date(timestamp)
  const day = [time.getFullYear(), time.getMonth() + 1, time.getDate()].map(twoDigits).join('-')
  return `${day} ${clock(time)}:${twoDigits(time.getSeconds())}`
}
