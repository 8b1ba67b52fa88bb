import { readFileSync, rmSync } from 'node:fs'
import path from 'node:path'
import type { Page } from '@playwright/test'
import { expect, test, writeFiles, type BelayApp, type Sandbox } from './support/fixtures.ts'
import { clickTray, readTray, trayLabels, WATCH_TRAY } from './support/tray.ts'
import { button, dialog, openTab, planned, readTree, setSwitch, toast } from './support/window.ts'

const column = (page: Page, name: string) => page.getByRole('region', { name, exact: true })
const openCard = (page: Page, title: string) => page.getByRole('dialog', { name: title })
const about = (title: string) => expect.objectContaining({ title: expect.stringContaining(title) })

async function start(app: BelayApp, sandbox: Sandbox, files = {}) {
  const dir = sandbox.project('shop', { 'a.txt': 'one\n', ...files })
  await app.launch(WATCH_TRAY)
  await app.call('projects.add', { dir })
  return dir
}

/** Returns the task's id once the tray lists it. By then its notification has been sent, or never will be. */
async function failTask(app: BelayApp, dir: string, title: string) {
  const { id } = await app.call('tasks.add', { dir, title })
  await app.call('tasks.move', { dir, id, status: 'in_progress' })
  await app.call('tasks.move', { dir, id, status: 'failed' })
  await expect.poll(() => trayLabels(app)).toContainEqual(expect.stringContaining(`Failed: ${title}`))
  return id
}

test('a silent task stalls on the board, in one notification and in the tray, and progress clears all three', async ({
  daemon,
  stoppedApp: app,
  sandbox,
}) => {
  const dir = await start(app, sandbox)
  const { page } = app
  const belay = (...args: string[]) => sandbox.cli(dir, ...args)
  await openTab(page, 'Board')
  for (const name of ['cart', 'search', 'login']) {
    await belay('task', 'add', `Write the ${name} page`, '--id', name)
    await belay('task', 'start', name)
    await belay('task', 'done', name)
  }
  await expect(column(page, 'Completed').getByText(/^Write the \w+ page$/)).toHaveCount(3)
  await belay('config', 'set', 'status.poll_minutes', '0.1')
  const title = 'Write the checkout page'
  await belay('task', 'add', title, '--id', 'checkout')
  expect(await readTray(app)).toMatchObject({ icon: 'protected' })
  expect(daemon.received()).toEqual([])

  await belay('task', 'start', 'checkout')
  await expect(column(page, 'In progress')).toContainText(title)
  await expect(column(page, 'Stalled')).toContainText(title, { timeout: 60_000 })
  await expect.poll(() => daemon.displayed()).toBe(1)
  await expect.poll(() => trayLabels(app)).toContain(`Stalled: ${title}`)
  expect(await readTray(app)).toMatchObject({ icon: 'needs-you', toolTip: 'Belay: 1 thing needs you' })
  // Another check finds the same stall, and must not announce it again.
  await app.call('board.check', { dir })
  expect(await daemon.displayed()).toBe(1)

  await belay('task', 'progress', 'checkout')
  await Promise.all([
    expect(column(page, 'In progress')).toContainText(title),
    expect.poll(() => daemon.displayed()).toBe(0),
    expect.poll(() => readTray(app)).toMatchObject({ icon: 'protected' }),
    expect.poll(() => trayLabels(app)).not.toContain(`Stalled: ${title}`),
  ])
  expect(daemon.received()).toEqual([about(title)])
})

test('a notification opens its card, and so does the tray, though the window is closed', async ({
  daemon,
  stoppedApp: app,
  sandbox,
}) => {
  const dir = await start(app, sandbox)
  await failTask(app, dir, 'Migrate the orders')
  await daemon.click()
  await expect(openCard(app.page, 'Migrate the orders')).toBeVisible()
  await expect.poll(() => daemon.displayed()).toBe(0)

  await app.closeWindow()
  await clickTray(app, 'Failed: Migrate the orders')
  await expect(openCard(await app.waitForPage(), 'Migrate the orders')).toBeVisible()
})

test('after a mass deletion, two clicks have the files back', async ({ daemon, stoppedApp: app, sandbox }) => {
  const data = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`R&D/${index}.csv`, `row ${index}\n`]))
  const dir = await start(app, sandbox, data)
  const before = readTree(path.join(dir, 'R&D'))
  await app.closeWindow()
  await expect.poll(() => daemon.displayed()).toBe(1)
  await daemon.dismissAll()

  rmSync(path.join(dir, 'R&D'), { recursive: true })
  await expect.poll(() => daemon.received()).toEqual([about('still running'), about('30 files were deleted in shop')])
  expect(daemon.received()[1]!.body).not.toContain('`')
  writeFiles(dir, { 'a.txt': 'newer\n' })

  await daemon.click()
  const page = await app.waitForPage()
  await expect(planned(page, 'Bring back').first()).toContainText('.csv')
  await dialog(page).getByRole('button', { name: 'Restore 30 files' }).click()
  await expect(toast(page, 'Restored')).toBeVisible()
  expect(readTree(path.join(dir, 'R&D'))).toEqual(before)
  expect(readFileSync(path.join(dir, 'a.txt'), 'utf8')).toBe('newer\n')
})

test('a kind can be switched off everywhere, or for one project', async ({ daemon, stoppedApp: app, sandbox }) => {
  const shop = await start(app, sandbox)
  const blog = sandbox.project('blog', { 'a.txt': 'one\n' })
  await app.call('projects.add', { dir: blog })
  await button(app.page, 'App settings').click()
  await setSwitch(app.page, 'Failed tasks', false)
  await failTask(app, blog, 'Off everywhere')

  await setSwitch(app.page, 'Failed tasks', true)
  const forShop = app.page.getByRole('group', { name: 'Notifications for shop' }).getByLabel('Failed tasks')
  await forShop.press('Space')
  await expect(forShop).not.toBeChecked()
  await expect(app.page.getByRole('alertdialog')).toHaveCount(0)
  await app.restart(WATCH_TRAY)
  await failTask(app, shop, 'Off for shop')
  await failTask(app, blog, 'Still on')

  await expect.poll(() => daemon.received()).toEqual([about('Still on')])
  await expect(app.page.getByRole('alertdialog')).toHaveText([/Still on/])
})

test('a snooze outlasts a restart, and then shows what is still open', async ({ daemon, stoppedApp: app, sandbox }) => {
  const dir = await start(app, sandbox)
  await button(app.page, 'App settings').click()
  await clickTray(app, 'Snooze notifications', 'For 1 hour')
  await expect(app.page.getByRole('status', { name: 'Snooze' })).toContainText('Until')
  const id = await failTask(app, dir, 'Fixed meanwhile')
  await failTask(app, dir, 'Still broken')
  await app.call('tasks.move', { dir, id, status: 'completed' })
  await expect(app.page.getByRole('alertdialog')).toHaveCount(0)

  await app.restart(WATCH_TRAY)
  await expect.poll(() => trayLabels(app)).toContain('Failed: Still broken')
  await button(app.page, 'App settings').click()
  expect(daemon.received()).toEqual([])
  await button(app.page, 'Resume').click()
  await expect.poll(() => daemon.received()).toEqual([about('Still broken')])
  expect(await trayLabels(app)).toContain('Snooze notifications')
})

test('a snooze ends by itself', async ({ daemon, stoppedApp: app, sandbox }) => {
  const dir = await start(app, sandbox)
  await app.send('desktop.snooze', { choice: 'tomorrow' })
  await failTask(app, dir, 'Still broken')
  expect(await daemon.displayed()).toBe(0)
  await app.send('desktop.setPreferences', { snoozed_until: new Date(Date.now() + 2000).toISOString() })
  await expect.poll(() => daemon.received()).toEqual([about('Still broken')])
})
