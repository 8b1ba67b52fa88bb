import { spawnSync } from 'node:child_process'
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { posixCommand, windowsCommand } from './command-scripts.js'

function linkedCommand(node: string) {
  const dir = mkdtempSync(path.join(tmpdir(), "belay's $odd `name` "))
  onTestFinished(() => rmSync(dir, { recursive: true }))
  const entry = path.join(dir, 'cli.js')
  writeFileSync(entry, 'console.log(JSON.stringify(process.argv.slice(2))); process.exitCode = 3')
  writeFileSync(path.join(dir, 'belay'), posixCommand(node, entry), { mode: 0o755 })
  symlinkSync('belay', path.join(dir, 'link'))
  return (...args: string[]) => spawnSync(path.join(dir, 'link'), args, { env: { PATH: dir }, encoding: 'utf8' })
}

describe.skipIf(process.platform === 'win32')('bin/belay', () => {
  test('passes arguments and the exit status through a link, with no Node on the PATH', () => {
    const { status, stdout } = linkedCommand(process.execPath)('two words', '', '*')
    expect(JSON.parse(stdout)).toEqual(['two words', '', '*'])
    expect(status).toBe(3)
  })

  test('says what to do when its Node is gone', () => {
    const { status, stderr } = linkedCommand('/gone/node')()
    expect(stderr).toContain('/gone/node is gone. Run "npm run build"')
    expect(status).toBe(127)
  })
})

test('belay.cmd keeps spaces and percent signs in its paths', () => {
  expect(windowsCommand('C:\\Program Files\\node.exe', 'C:\\100%\\cli.js')).toBe(
    '@"C:\\Program Files\\node.exe" "C:\\100%%\\cli.js" %*\r\n',
  )
})
