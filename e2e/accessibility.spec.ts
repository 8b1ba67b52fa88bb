import { rmSync } from 'node:fs'
import path from 'node:path'
import { AxeBuilder } from '@axe-core/playwright'
import type { Page } from '@playwright/test'
import { expect, test, writeFiles } from './support/fixtures.ts'
import {
  addProject,
  button,
  changedFiles,
  checkpointNow,
  diff,
  lines,
  openTab,
  planned,
  timelineRow,
  toast,
} from './support/window.ts'

async function expectAccessible(page: Page, screen: string) {
  // Axe's default mode opens a second page, which Electron does not allow.
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze()
  const serious = violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`))
  expect.soft(serious, screen).toEqual([])
}

for (const theme of ['Light', 'Dark']) {
  test(`axe finds nothing serious in the ${theme.toLowerCase()} theme`, async ({ app, sandbox }) => {
    const { page } = app
    await app.send('desktop.setPreferences', { theme: theme.toLowerCase() })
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

    await openTab(page, 'Activity')
    await expect(button(page, 'View').first()).toBeVisible()
    await expectAccessible(page, 'activity')

    await openTab(page, 'Settings')
    await button(page, 'Pause').click()
    await expect(page.getByText('Automatic saves are paused.')).toBeVisible()
    await expectAccessible(page, 'settings')

    await button(page, 'App settings').click()
    await expect(page.getByRole('radio', { name: theme })).toBeChecked()
    await expectAccessible(page, 'app settings')
  })
}
