import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { canFetchFallback, FALLBACK_VERSION, fallbackElectron } from './electron-fallback.js'
import { isProgram, MODULES } from './paths.js'
import { run, say, SetupError } from './process.js'

const PACKAGE = path.join(MODULES, 'electron')
const FAILED_STAMP = path.join(PACKAGE, '.download-failed')
const RETRY_AFTER_MS = 24 * 60 * 60 * 1000
/** Applies only where there is a fallback: a firewall that drops packets would otherwise hold up the first run. */
const DOWNLOAD_DEADLINE_MS = 90_000

const PROGRAM =
  { darwin: 'Electron.app/Contents/MacOS/Electron', win32: 'electron.exe' }[process.platform] ?? 'electron'

function downloaded() {
  // Electron's installer writes this file last.
  const pointer = path.join(PACKAGE, 'path.txt')
  const program = existsSync(pointer) ? path.join(PACKAGE, 'dist', readFileSync(pointer, 'utf8')) : null
  return program && isProgram(program) ? program : null
}

async function download(options) {
  say('Downloading Electron')
  await run(process.execPath, [path.join(PACKAGE, 'install.js')], options)
  return downloaded()
}

function failedLately() {
  return existsSync(FAILED_STAMP) && Date.now() - statSync(FAILED_STAMP).mtimeMs < RETRY_AFTER_MS
}

async function downloadOrFallBack() {
  if (!canFetchFallback()) {
    const program = await download()
    if (program) return program
    throw new SetupError(
      'Electron could not be downloaded. Check the connection and try again, or set ELECTRON_MIRROR to a mirror, ' +
        'or ELECTRON_OVERRIDE_DIST_PATH to an unpacked Electron.',
    )
  }
  if (!failedLately()) {
    const program = await download({ stdio: 'ignore', timeout: DOWNLOAD_DEADLINE_MS })
    if (program) return program
    writeFileSync(FAILED_STAMP, '')
  }
  say(
    `Using Electron ${FALLBACK_VERSION} from conda-forge, as the download failed. \`npx install-electron\` retries it.`,
  )
  const folder = await fallbackElectron()
  process.env.ELECTRON_OVERRIDE_DIST_PATH = folder
  return path.join(folder, PROGRAM)
}

/** Returns Electron's program, and sets the variables through which Playwright and electron-vite find it. */
export async function ensureElectron() {
  const override = process.env.ELECTRON_OVERRIDE_DIST_PATH
  const program = override ? path.resolve(override, PROGRAM) : (downloaded() ?? (await downloadOrFallBack()))
  if (!isProgram(program)) throw new SetupError(`${program} is missing. Correct or unset ELECTRON_OVERRIDE_DIST_PATH.`)
  process.env.ELECTRON_EXEC_PATH = program
  return program
}
