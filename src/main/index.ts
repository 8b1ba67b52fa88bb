import { mkdirSync } from 'node:fs'
import path from 'node:path'
import { app, dialog } from 'electron'
import { prepareHome } from '../core/home.ts'
import { toReport } from '../shared/errors.ts'
import { registerAppScheme } from './protocol.ts'
import { runApp } from './run-app.ts'

function failToStart(error: unknown): void {
  const { message, hint } = toReport(error)
  process.stderr.write(`Belay cannot start. ${message}\n${hint}\n`)
  dialog.showErrorBox('Belay cannot start', `${message}\n\n${hint}`)
  app.exit(1)
}

/** Electron keeps its single-instance lock in userData, so each BELAY_HOME gets an app of its own. */
function claimHome(): boolean {
  const userData = path.join(prepareHome(process.env), 'app')
  mkdirSync(userData, { recursive: true, mode: 0o700 })
  app.setPath('userData', userData)
  return app.requestSingleInstanceLock()
}

try {
  if (claimHome()) {
    registerAppScheme()
    // Not awaited: Electron becomes ready only after this module has finished loading.
    app.whenReady().then(runApp).catch(failToStart)
  } else {
    app.quit()
  }
} catch (error) {
  failToStart(error)
}
