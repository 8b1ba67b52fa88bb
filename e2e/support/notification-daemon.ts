import { execFile, spawn, spawnSync, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import path from 'node:path'
import { promisify } from 'node:util'
import { expect } from '@playwright/test'
import { writeFiles, type Sandbox } from './sandbox.ts'

export const HAS_DUNST = process.platform === 'linux' && spawnSync('dunst', ['--version']).status === 0

/** It names no service folders, so nothing starts on this bus but what a test starts. */
const busConfig = (socket: string) => `<busconfig>
  <type>session</type>
  <listen>unix:path=${socket}</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>`

/** Nothing expires or merges, so whatever leaves the screen was closed, and a repeat is counted. */
const DUNST_CONFIG = ['[global]', 'stack_duplicates = false', 'markup = full', '[all]', 'timeout = 0', ''].join('\n')

/** A real dunst on a session bus of its own, which the sandbox's environment then leads to. */
export class NotificationDaemon {
  readonly #sandbox: Sandbox
  readonly #children: ChildProcess[] = []
  #printed = ''

  constructor(sandbox: Sandbox) {
    this.#sandbox = sandbox
  }

  async start() {
    const { dir, env } = this.#sandbox
    const socket = path.join(dir, 'bus')
    writeFiles(dir, { 'bus.conf': busConfig(socket), dunstrc: DUNST_CONFIG })
    env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${socket}`
    const bus = this.#spawn('dbus-daemon', '--nofork', '--print-address', `--config-file=${path.join(dir, 'bus.conf')}`)
    await once(bus, 'data')
    const dunst = this.#spawn('dunst', '-print', '-config', path.join(dir, 'dunstrc'))
    dunst.on('data', (chunk) => (this.#printed += chunk))
    await expect.poll(() => this.displayed().catch(String), 'dunst answers').toBe(0)
  }

  async stop() {
    for (const child of this.#children.toReversed()) {
      if (child.kill()) await once(child, 'exit')
    }
  }

  /** Every notification that has arrived, on screen or not. */
  received() {
    return Array.from(this.#printed.matchAll(/^\tsummary: '(.*)'\n\tbody: '(.*)'$/gm), ([, title, body]) => ({
      title,
      body,
    }))
  }

  async displayed() {
    return Number(await this.#control('count', 'displayed'))
  }

  /** Waits until exactly one is on screen, and clicks it. */
  async click() {
    await expect.poll(() => this.displayed()).toBe(1)
    await this.#control('action', '0')
  }

  async dismissAll() {
    await this.#control('close-all')
  }

  async #control(...args: string[]) {
    return (await promisify(execFile)('dunstctl', args, { env: this.#sandbox.env })).stdout
  }

  #spawn(program: string, ...args: string[]) {
    const child = spawn(program, args, { env: this.#sandbox.env, stdio: ['ignore', 'pipe', 'ignore'] })
    this.#children.push(child)
    return child.stdout.setEncoding('utf8')
  }
}
