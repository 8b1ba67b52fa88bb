import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { ROOT } from '../launcher/paths.js'
import { run, say, tool } from '../launcher/process.js'
import { posixCommand, windowsCommand } from './command-scripts.js'

const OUT = path.join(ROOT, 'out')
const BIN = path.join(ROOT, 'bin')
const SWAP_ATTEMPTS = 5

function swapIn(fresh) {
  for (let attempt = 1; ; attempt++) {
    try {
      if (existsSync(OUT)) renameSync(OUT, `${fresh}-replaced-${attempt}`)
      return renameSync(fresh, OUT)
    } catch (error) {
      // Another build may be swapping at the same moment.
      if (attempt === SWAP_ATTEMPTS) throw error
    }
  }
}

function writeCommands(scratch) {
  const entry = path.join(OUT, 'main/cli.js')
  const commands = { belay: posixCommand, ...(process.platform === 'win32' && { 'belay.cmd': windowsCommand }) }
  mkdirSync(BIN, { recursive: true })
  for (const [name, script] of Object.entries(commands)) {
    writeFileSync(path.join(scratch, name), script(process.execPath, entry), { mode: 0o755 })
    renameSync(path.join(scratch, name), path.join(BIN, name))
  }
}

/** Builds aside and then swaps, so that a failed or running build never takes away a working `belay`. */
export async function build() {
  const scratch = mkdtempSync(path.join(ROOT, '.build-'))
  process.once('exit', () => rmSync(scratch, { recursive: true, force: true }))
  const fresh = path.join(scratch, 'out')
  const status = await run(...tool('electron-vite', 'build', '--outDir', fresh, '--logLevel', 'warn'))
  if (status !== 0) return status
  swapIn(fresh)
  writeCommands(scratch)
  say('Built out/ and bin/belay')
  return 0
}
