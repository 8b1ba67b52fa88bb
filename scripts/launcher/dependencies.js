import { existsSync } from 'node:fs'
import path from 'node:path'
import { MODULES, readJson, ROOT } from './paths.js'
import { run, say, SetupError } from './process.js'

/** Compares the lock file with npm's record of what it installed, which it writes only when it succeeds. */
export function isUpToDate(lock, installed) {
  if (!lock || !installed) return false
  return Object.entries(lock.packages).every(([location, { version, optional }]) => {
    const found = installed.packages[location]
    return found ? found.version === version : location === '' || optional === true
  })
}

export async function ensureDependencies() {
  const lock = readJson(path.join(ROOT, 'package-lock.json'))
  if (isUpToDate(lock, readJson(path.join(MODULES, '.package-lock.json')))) return

  say('Installing dependencies')
  // `npm ci` empties node_modules first, which would break anything that is running from it.
  const verb = existsSync(MODULES) || !lock ? ['install', '--no-save'] : ['ci']
  const args = [...verb, '--include=dev', '--include=optional', '--no-audit', '--no-fund']
  const npm = process.env.npm_execpath
  const status = npm?.endsWith('npm-cli.js')
    ? await run(process.execPath, [npm, ...args])
    : await run('npm', args, { shell: process.platform === 'win32' })
  if (status !== 0) throw new SetupError('npm could not install the dependencies. Fix what it reports, then try again.')
}
