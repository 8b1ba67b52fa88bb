import { getLogger } from '@logtape/logtape'
import { Notification } from 'electron'
import type { Notice } from '../shared/events.ts'
import { ICON_FILE } from './icon.ts'

const logger = getLogger(['belay', 'notifications'])

/**
 * A notification that is garbage-collected stops reporting clicks. `close` is no sign that it is safe to let go:
 * Windows sends it when a notification moves to the action centre, where it can still be clicked.
 */
const recent: Notification[] = []
const MAX_RECENT = 50

/** Linux notification daemons read the body as markup, and it holds file names. */
function asPlainText(body: string): string {
  if (process.platform !== 'linux') return body
  return body.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')
}

export function showNotice({ title, body }: Notice, onClick: () => void): void {
  if (!Notification.isSupported()) return
  const notification = new Notification({ title, body: asPlainText(body), icon: ICON_FILE })
  notification.on('click', onClick)
  notification.on('failed', (_, error) => logger.warn('A notification was not shown: {error}', { error }))
  if (recent.push(notification) > MAX_RECENT) recent.shift()?.close()
  notification.show()
}
