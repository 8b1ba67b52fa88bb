import type { monitorEventLoopDelay } from 'node:perf_hooks'
import { setTimeout as sleep } from 'node:timers/promises'
import { _electron, type ElectronApplication, type Page } from 'playwright'
import type { Belay } from '../support/belay.ts'
import { BELAY_APP, desktopEnvironment, electronArguments, electronProgram } from './electron.ts'

declare global {
  var longTasksMs: number[]
  var loopDelay: ReturnType<typeof monitorEventLoopDelay>
}

/** Long enough for what a step set off to be drawn. */
const AFTERMATH_MS = 500

export interface Stall {
  /** The page's longest task. Chromium reports none under 50 ms. */
  readonly pageMs: number | null
  /** The longest that the main process's event loop was held. */
  readonly mainMs: number
}

/** The built app under Playwright, with both of its threads watched. */
export class WatchedApp {
  readonly electron: ElectronApplication
  readonly page: Page

  private constructor(electron: ElectronApplication, page: Page) {
    this.electron = electron
    this.page = page
  }

  static async launch(belay: Belay): Promise<WatchedApp> {
    const electron = await _electron.launch({
      executablePath: electronProgram(),
      args: electronArguments(BELAY_APP),
      env: desktopEnvironment(belay),
    })
    const page = await electron.firstWindow()
    await electron.evaluate(() => {
      globalThis.loopDelay = process.getBuiltinModule('node:perf_hooks').monitorEventLoopDelay({ resolution: 5 })
      globalThis.loopDelay.enable()
    })
    return new WatchedApp(electron, page)
  }

  /** The worst since the last call. */
  async takeStall(): Promise<Stall> {
    await sleep(AFTERMATH_MS)
    return this.electron.evaluate(() => {
      const tasks = globalThis.longTasksMs.splice(0)
      const mainMs = globalThis.loopDelay.max / 1e6
      globalThis.loopDelay.reset()
      return { pageMs: tasks.length > 0 ? Math.max(...tasks) : null, mainMs }
    })
  }

  /** By CSS alone: a search by role would itself be a long task. */
  async waitFor(selector: string, text = ''): Promise<void> {
    await this.page.locator(selector, { hasText: text }).first().waitFor()
  }

  /** Turns the wheel a fortieth of the way at a time, until the end. */
  async scrollThrough(selector: string): Promise<void> {
    const list = this.page.locator(selector)
    await list.hover()
    const measure = (): Promise<{ height: number; left: number }> =>
      list.evaluate((box: { scrollHeight: number; scrollTop: number; clientHeight: number }) => ({
        height: box.scrollHeight,
        left: box.scrollHeight - box.scrollTop - box.clientHeight,
      }))
    for (let at = await measure(); at.left > 1; at = await measure()) {
      await this.page.mouse.wheel(0, at.height / 40)
      await sleep(40)
    }
  }
}
