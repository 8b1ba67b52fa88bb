import { execFile } from 'node:child_process'
import { promisify } from 'node:util'

const BUS = 'org.freedesktop.DBus'
const WATCHER = 'org.kde.StatusNotifierWatcher'

/** The same question for each tool that a desktop may have. */
const QUESTIONS = [
  ['dbus-send', '--session', '--print-reply', `--dest=${BUS}`, '/', `${BUS}.NameHasOwner`, `string:${WATCHER}`],
  ['gdbus', 'call', '--session', '--dest', BUS, '--object-path', '/', '--method', `${BUS}.NameHasOwner`, WATCHER],
] as const

/** Electron makes a tray icon whether or not anything shows it. An older, XEmbed tray works too, but is not found. */
export async function findsTrayHost(platform: NodeJS.Platform): Promise<boolean> {
  if (platform !== 'linux') return true
  for (const [program, ...args] of QUESTIONS) {
    const answer = await promisify(execFile)(program, args, { timeout: 3000 }).catch(() => null)
    if (answer) return /\btrue\b/.test(answer.stdout)
  }
  return false
}
