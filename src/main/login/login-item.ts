import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { resolveHome, userHome, type Environment } from '../../core/home.ts'
import type { LoginState } from '../../shared/desktop.ts'
import { BelayError, toReport } from '../../shared/errors.ts'
import { autostartEntry, entryStarts } from './autostart-entry.ts'

/** Starts Belay with no window. */
export const HIDDEN_FLAG = '--hidden'

interface Target {
  readonly path?: string
  readonly args?: string[]
}

/** The part of Electron's `app` that keeps login items on macOS and Windows. */
export interface SystemLoginItems {
  getLoginItemSettings(target?: Target): { readonly openAtLogin: boolean; readonly wasOpenedAtLogin: boolean }
  setLoginItemSettings(settings: Target & { readonly openAtLogin: boolean }): void
}

export interface LoginOptions {
  readonly platform: NodeJS.Platform
  readonly env: Environment
  readonly system: SystemLoginItems
  readonly program: string
  /** The folder that Electron must be given, or null for a packaged app. */
  readonly checkout: string | null
  /** Chromium switches that this run needed. */
  readonly switches: readonly string[]
  readonly iconFile: string
}

export interface LoginItem {
  readonly read: () => LoginState
  readonly set: (enabled: boolean) => void
}

export function startsHidden(platform: NodeJS.Platform, argv: readonly string[], system: SystemLoginItems): boolean {
  // A login item on macOS takes no arguments.
  return argv.includes(HIDDEN_FLAG) || (platform === 'darwin' && system.getLoginItemSettings().wasOpenedAtLogin)
}

export function createLoginItem(options: LoginOptions): LoginItem {
  const { platform, system, program, checkout, switches } = options
  const args = [...(checkout === null ? [] : [checkout]), ...switches, HIDDEN_FLAG]
  if (platform === 'win32') {
    // Electron joins the arguments with spaces and quotes none of them.
    return systemItem(system, { path: program, args: args.map((arg) => (/\s/.test(arg) ? `"${arg}"` : arg)) })
  }
  if (platform !== 'darwin') return autostartItem(options, args)
  return checkout === null ? systemItem(system, {}) : unavailable('macOS starts only the packaged app at login.')
}

function systemItem(system: SystemLoginItems, target: Target): LoginItem {
  return {
    read: () => ({ enabled: system.getLoginItemSettings(target).openAtLogin, unavailable: null }),
    set: (openAtLogin) => system.setLoginItemSettings({ ...target, openAtLogin }),
  }
}

function unavailable(reason: string): LoginItem {
  return {
    read: () => ({ enabled: false, unavailable: reason }),
    set: () => {
      throw new BelayError('refused', reason, 'Install the packaged app, and switch it on there.')
    },
  }
}

function autostartItem({ platform, env, program, iconFile }: LoginOptions, args: readonly string[]): LoginItem {
  const home = env.BELAY_HOME ? resolveHome(env, platform) : null
  // An AppImage runs from a mount that is gone by the next login.
  const command = [...(home === null ? [] : ['env', `BELAY_HOME=${home}`]), env.APPIMAGE || program, ...args]
  const config = env.XDG_CONFIG_HOME?.startsWith('/')
    ? env.XDG_CONFIG_HOME
    : path.join(userHome(env, platform), '.config')
  // Each BELAY_HOME has an app of its own, and so an entry of its own.
  const suffix = home === null ? '' : `-${createHash('sha256').update(home).digest('hex').slice(0, 8)}`
  const file = path.join(config, 'autostart', `belay${suffix}.desktop`)

  return {
    read: () => ({ enabled: existsSync(file) && entryStarts(readFileSync(file, 'utf8'), command), unavailable: null }),
    set: (enabled) => {
      try {
        if (!enabled) return rmSync(file, { force: true })
        mkdirSync(path.dirname(file), { recursive: true })
        writeFileSync(file, autostartEntry(command, iconFile))
      } catch (error) {
        const message = `Belay cannot change ${file}: ${toReport(error).message}`
        throw new BelayError('io', message, 'Make that folder writable, then try again.', { cause: error })
      }
    },
  }
}
