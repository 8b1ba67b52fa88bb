import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, test, writeFiles } from './support/fixtures.ts'
import { addProject, changedFiles, diff, openTab, timelineRow } from './support/window.ts'

const MARKUP = '<img src=x onerror=document.title=1>'

test('names, titles, commands and content stay text in the page', async ({ app, sandbox }) => {
  const { page } = app
  const dir = sandbox.project('shop', { 'a.txt': 'one' })
  await addProject(app, dir)
  writeFiles(dir, { [`${MARKUP}.html`]: `${MARKUP}\n` })
  await app.call('stages.start', { dir, name: MARKUP })
  await app.call('checkpoints.create', { dir, description: `Saved ${MARKUP}` })
  await app.call('tasks.add', { dir, title: `Task ${MARKUP}` })
  const planted = page.locator('img[src=x]')

  await timelineRow(page, `Saved ${MARKUP}`).click()
  await expect(changedFiles(page)).toContainText([MARKUP])
  await expect(diff(page)).toContainText(MARKUP)
  await expect(planted).toHaveCount(0)
  for (const [tab, text] of [
    ['Board', `Task ${MARKUP}`],
    ['Activity', `Saved ${MARKUP}`],
  ]) {
    await openTab(page, tab)
    await expect(page.getByText(text).first()).toBeVisible()
    await expect(planted).toHaveCount(0)
  }
})

test('the page can reach no server, download nothing and embed nothing', async ({ app }) => {
  const seen: string[] = []
  const server = createServer((request, response) => response.end(String(seen.push(request.url ?? ''))))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${server.address().port}/`

  const outcome = await app.page.evaluate(async (target) => {
    const image = new Promise((resolve) =>
      Object.assign(new Image(), { onload: () => resolve('loaded'), onerror: () => resolve('blocked'), src: target }),
    )
    const fetched = await fetch(target, { mode: 'no-cors' }).then(
      () => 'loaded',
      () => 'blocked',
    )
    return [fetched, await image, 'loadURL' in document.createElement('webview')]
  }, url)
  const isDownloadPrevented = await app.electron.evaluate(
    ({ session }) =>
      new Promise((resolve) => {
        session.defaultSession.once('will-download', (event) => resolve(event.defaultPrevented))
        session.defaultSession.downloadURL('data:text/plain,x')
      }),
  )
  server.close()

  expect(outcome).toEqual(['blocked', 'blocked', false])
  expect(isDownloadPrevented).toBe(true)
  expect(seen).toEqual([])
  expect(app.problems.splice(0).join()).toMatch(/Content.Security.Policy/i)
})
