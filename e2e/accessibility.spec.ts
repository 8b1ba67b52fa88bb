import { rmSync } from 'node:fs'
import path from 'node:path'
import type { Locator } from '@playwright/test'
import { expectAccessible } from './a11y/axe.ts'
import { expect, test, writeFiles } from './support/fixtures.ts'
import {
  addProject,
  button,
  changedFiles,
  checkpointNow,
  dialog,
  diff,
  lines,
  openTab,
  planned,
  timelineRow,
  toast,
} from './support/window.ts'

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='

test('axe finds nothing serious on the main screens', async ({ app, sandbox }) => {
  const { page } = app
  await expect(button(page, 'Add project')).toBeVisible()
  await expectAccessible(page, 'first run')

  const dir = sandbox.project(
    'shop',
    { 'cart.ts': lines(20), 'gone.txt': 'gone\n', 'notes.md': 'notes\n' },
    { git: true },
  )
  await addProject(app, dir)
  writeFiles(dir, { 'cart.ts': `${lines(18)}// Totals\nexport const total = sum('net')\n`, 'new.txt': 'new\n' })
  rmSync(path.join(dir, 'gone.txt'))
  await checkpointNow(page, 'Totals')
  await changedFiles(page).first().click()
  await expect(diff(page).getByText('sum', { exact: true })).toBeVisible()
  await expectAccessible(page, 'timeline')

  await timelineRow(page, 'Baseline').click()
  await button(page, 'Restore…').click()
  await expect(planned(page, 'Bring back')).toHaveCount(1)
  await expectAccessible(page, 'restore')
  await button(page, 'Restore 3 files').click()
  await expect(toast(page, 'Restored')).toBeVisible()
  await expectAccessible(page, 'toast')

  await openTab(page, 'Activity')
  await expect(button(page, 'View').first()).toBeVisible()
  await expectAccessible(page, 'activity')

  await openTab(page, 'Settings')
  await button(page, 'Pause').click()
  await expect(page.getByText('Automatic saves are paused.')).toBeVisible()
  await expectAccessible(page, 'settings')

  await button(page, 'App settings').click()
  await expect(page.getByRole('radio', { name: 'System' })).toBeChecked()
  await expectAccessible(page, 'app settings')
})

test('axe finds nothing serious in the lesser dialogs and states, in the smallest window', async ({ app, sandbox }) => {
  const { page } = app
  const dir = sandbox.project('shop', { 'cart.ts': lines(20) })
  await addProject(app, dir)
  await app.resize(900, 600)
  const check = async (screen: string, shown: Locator) => {
    await expect(shown).toBeVisible()
    await expectAccessible(page, screen)
  }
  const checkAndClose = async (screen: string, shown: Locator) => {
    await check(screen, shown)
    await page.keyboard.press('Escape')
    await expect(shown).toBeHidden()
  }

  await button(page, 'Checkpoint now').click()
  await checkAndClose('checkpoint now', dialog(page))
  writeFiles(dir, { 'data.bin': Uint8Array.of(0, 1, 2), 'logo.png': Buffer.from(PIXEL, 'base64') })
  await checkpointNow(page, 'Assets')
  await check('binary file', page.getByText('Binary file'))
  await changedFiles(page).last().click()
  await check('image', page.getByRole('img', { name: 'After' }))

  await button(page, 'File history').click()
  await checkAndClose('file history', dialog(page).getByRole('option'))
  await page.getByRole('button', { name: 'Compared with' }).click()
  await checkAndClose('picker', page.getByRole('listbox', { name: 'Compared with' }))
  await button(page, 'More actions').click()
  await check('menu', page.getByRole('menu'))
  await page.getByRole('menuitem', { name: 'Export…' }).click()
  await checkAndClose('export', page.getByRole('dialog', { name: 'Export' }))
  await button(page, 'More actions').click()
  await page.getByRole('menuitem', { name: 'Delete…' }).click()
  await checkAndClose('delete', page.getByRole('alertdialog', { name: 'Delete' }))

  await openTab(page, 'Board')
  await check('empty board', button(page, 'Connect an agent'))
  await openTab(page, 'Settings')
  writeFiles(dir, { 'config/auto_checkpoint.yaml': 'enabled: maybe\n' })
  await check('broken settings', page.getByText('has a mistake'))
  await button(page, 'Remove…').click()
  await checkAndClose('remove', page.getByRole('alertdialog', { name: 'Remove' }))

  await openTab(page, 'Timeline')
  await page.getByRole('searchbox').fill('no such thing')
  rmSync(dir, { recursive: true })
  await expect(button(page, 'Show everything')).toBeVisible()
  await check('missing folder, and no match', button(page, 'Restore the folder…'))
})
