import { getLogger } from '@logtape/logtape'
import { app, Menu } from 'electron'
import { createDesktopHandlers } from './desktop-handlers.ts'
import { hostService } from './host-service.ts'
import { ICON_FILE } from './icon.ts'
import { answerCalls } from './ipc.ts'
import { MainWindow } from './main-window.ts'
import { menuTemplate } from './menu.ts'
import { showNotice } from './notifications.ts'
import { PreferenceStore } from './preference-store.ts'
import { servePage } from './protocol.ts'
import { lockDown } from './security.ts'
import { closeBeforeQuit } from './shutdown.ts'
import { applyTheme } from './theme.ts'

const logger = getLogger(['belay', 'app'])

export async function runApp(): Promise<void> {
  const preferences = new PreferenceStore(app.getPath('userData'))
  applyTheme(preferences.get().theme)

  const service = await hostService()
  if (!service) return app.quit()

  // Electron's default is a modal box, which would stop this thread, and every save with it, until someone clicks.
  process.on('uncaughtException', (error) => logger.error('Uncaught exception: {error}', { error }))
  process.on('unhandledRejection', (error) => logger.error('Unhandled rejection: {error}', { error }))

  lockDown()
  const window = new MainWindow(servePage(), preferences)
  const stopAnswering = answerCalls(window, service, createDesktopHandlers(preferences))
  const unsubscribe = service.subscribe((event) => {
    window.send(event)
    if (event.type !== 'notice') return
    showNotice(event.notice, () => window.showWith({ ...event, type: 'open' }))
  })
  closeBeforeQuit(async () => {
    stopAnswering()
    unsubscribe()
    await service.close()
  })

  const menu = menuTemplate({
    platform: process.platform,
    developer: !app.isPackaged,
    onCommand: (command) => window.showWith({ type: 'command', command }),
  })
  Menu.setApplicationMenu(Menu.buildFromTemplate(menu))
  app.setAboutPanelOptions({ applicationName: app.name, applicationVersion: app.getVersion(), iconPath: ICON_FILE })

  app.on('second-instance', () => window.show())
  app.on('activate', () => window.show())
  app.on('window-all-closed', () => {
    if (process.platform !== 'darwin') app.quit()
  })
  window.show()
}
