import { setTimeout as sleep } from 'node:timers/promises'
import { getLogger } from '@logtape/logtape'
import { app } from 'electron'

const logger = getLogger(['belay', 'app'])

/** A stuck disk must not leave an app with no window holding the single-instance lock for ever. */
const CLOSE_DEADLINE_MS = 60_000

/** Holds every way of quitting, signals included, until `close` has finished. */
export function closeBeforeQuit(close: () => Promise<void>): void {
  let closing = false

  async function closeAndExit(): Promise<void> {
    try {
      const closed = await Promise.race([close().then(() => true), sleep(CLOSE_DEADLINE_MS, false)])
      if (!closed) logger.error('The service did not close in time.')
      app.exit(closed ? 0 : 1)
    } catch (error) {
      logger.error('The service failed to close: {error}', { error })
      app.exit(1)
    }
  }

  app.on('will-quit', (event) => {
    event.preventDefault()
    if (!closing) void closeAndExit()
    closing = true
  })
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => app.quit())
}
