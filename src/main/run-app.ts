import { setTimeout as sleep } from 'node:timers/promises'
import { getLogger } from '@logtape/logtape'
import { app, dialog, Menu } from 'electron'
import type { Environment } from '../core/base/home.ts'
import type { RunningService } from '../service/start-service.ts'
import { runInBackground } from './background.ts'
import { prepareInstallation } from './installation.ts'
import { answerCalls, createDesktopHandlers } from './ipc.ts'
import { createLoginItem, HIDDEN_FLAG, startsHidden } from './login-item.ts'
import { menuTemplate } from './menu.ts'
import { PreferenceStore } from './preferences/preference-store.ts'
import type { SampleProject } from './sample/sample-project.ts'
import { withLoginPath } from './shell-path.ts'
import { ICON_FILE } from './window/icon.ts'
import { applyTheme, MainWindow } from './window/main-window.ts'
import { servePage } from './window/protocol.ts'
import { lockDown } from './window/security.ts'

const logger = getLogger(['belay', 'app'])

export async function runApp(env: Environment): Promise<void> {
  if (!(await prepareInstallation({ platform: process.platform, program: process.execPath, app, dialog }))) return
  const loginEnv = withLoginPath(env, process.platform)
  const preferences = new PreferenceStore(app.getPath('userData'))
  applyTheme(preferences.get().theme)

  lockDown()
  const window = new MainWindow(servePage(), preferences)
  const login = createLoginItem({
    platform: process.platform,
    env,
    system: app,
    program: process.execPath,
    checkout: app.isPackaged ? null : app.getAppPath(),
    switches: app.commandLine.hasSwitch('no-sandbox') ? ['--no-sandbox'] : [],
    iconFile: ICON_FILE,
  })
  const started = Promise.withResolvers<RunningService>()
  const sample = async (): Promise<SampleProject> => {
    const [module, service] = await Promise.all([import('./sample/sample-project.ts'), started.promise])
    return new module.SampleProject(app.getPath('userData'), service, await loginEnv)
  }
  const stopAnswering = answerCalls(window, started.promise, createDesktopHandlers(preferences, login, sample))
  let stopService: (() => Promise<void>) | null = null
  closeBeforeQuit(async () => {
    stopAnswering()
    await stopService?.()
  })

  const menu = menuTemplate({
    platform: process.platform,
    developer: !app.isPackaged,
    onCommand: (command) => window.showWith({ type: 'command', command }),
  })
  Menu.setApplicationMenu(Menu.buildFromTemplate(menu))
  app.setAboutPanelOptions({ applicationName: app.name, applicationVersion: app.getVersion(), iconPath: ICON_FILE })

  app.on('second-instance', (_, argv) => {
    if (!argv.includes(HIDDEN_FLAG)) window.show()
  })
  app.on('activate', () => window.show())
  if (!startsHidden(process.platform, process.argv, app)) window.show()

  // The service loads while Chromium starts the page's process.
  const { hostService } = await import('./host-service.ts')
  const service = await hostService(await loginEnv)
  if (!service) return app.quit()

  // Electron's default is a modal box, which would stop this thread, and every save with it, until someone clicks.
  process.on('uncaughtException', (error) => logger.error('Uncaught exception: {error}', { error }))
  process.on('unhandledRejection', (error) => logger.error('Unhandled rejection: {error}', { error }))

  const stopBackground = runInBackground(service, window, preferences)
  stopService = () => {
    stopBackground()
    return service.close()
  }
  started.resolve(service)
}

/** A stuck disk must not leave an app with no window holding the single-instance lock for ever. */
const CLOSE_DEADLINE_MS = 60_000

/** Holds every way of quitting, signals included, until `close` has finished. */
function closeBeforeQuit(close: () => Promise<void>): void {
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
