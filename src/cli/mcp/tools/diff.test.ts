import { expect, test } from 'vitest'
import { lines, Sandbox } from '../../testing/sandbox.ts'
import { startMcp } from '../testing/mcp-client.ts'

test('diff shows changes to now or between checkpoints, narrowed by paths', async () => {
  const sandbox = await Sandbox.added()
  const mcp = await startMcp(sandbox)
  expect(await mcp.ask('diff', { from: 'latest' })).toBe('No differences.')
  sandbox.write({
    'a.txt': 'uno\n',
    'src/b.txt': 'dos\n',
    'src2/naïve "x" y.txt': 'tres\n',
    'logo.bin': Uint8Array.of(0, 1),
  })
  const whole = await mcp.ask('diff', { from: 'latest' })
  for (const part of ['4 files changed', '-one\n+uno', '+dos', '+tres', 'added logo.bin (binary)'])
    expect(whole).toContain(part)

  await mcp.ask('checkpoint')
  const narrow = await mcp.ask('diff', { from: 'previous', to: 'latest', paths: [sandbox.path('src')] })
  expect(narrow).toContain('+dos')
  expect(narrow).not.toMatch(/uno|tres/)
})

test('secrets and git-ignored files are named, and their content is never sent', async () => {
  const hidden = ['.env', 'deploy.pem', 'local/db.yml', 'app/keys.txt', 'notes.mine']
  const fill = (word: string) => Object.fromEntries(hidden.map((path) => [path, `hush ${word}\n`]))
  const sandbox = new Sandbox({ '.gitignore': '.env\nlocal/\n', 'app/.gitignore': 'keys.txt\n' })
  sandbox.commitAll()
  sandbox.write({ '.git/info/exclude': '*.mine\n', ...fill('old') })
  await sandbox.json('add')
  const mcp = await startMcp(sandbox)
  const expectOnlyNames = async (status: string): Promise<void> => {
    const text = await mcp.ask('diff', { from: 'latest' })
    for (const path of hidden) expect(text).toContain(`${status} ${path} (secret or git-ignored`)
    expect(text).not.toContain('hush')
  }

  sandbox.write(fill('new'))
  await expectOnlyNames('modified')
  expect(await mcp.ask('diff', { from: 'latest', paths: ['.env'] })).not.toContain('hush')
  for (const path of [...hidden, '.gitignore', 'app']) sandbox.remove(path)
  await expectOnlyNames('deleted')
})

test('a long diff is cut, says so, and leaves room for the other files', async () => {
  const sandbox = await Sandbox.added()
  const mcp = await startMcp(sandbox)
  sandbox.write({ 'a.txt': lines(20_000), 'src/b.txt': 'small change\n' })
  const text = await mcp.ask('diff', { from: 'latest' })
  expect(text).toMatch(/\[cut\][^]*\+small change[^]*The diff was cut: 1 file /)

  sandbox.write(Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`many/${index}.txt`, lines(50)])))
  const many = await mcp.ask('diff', { from: 'latest' })
  expect(many).toMatch(/and 202 more[^]*The diff was cut/)
  expect(many.length).toBeLessThan(30_000)
})
