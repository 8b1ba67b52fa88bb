import { expect, test, writeFiles } from './support/fixtures.ts'
import {
  addProject,
  button,
  changedFiles,
  details,
  diff,
  lines,
  openTab,
  planned,
  projectState,
  readTree,
  setSwitch,
  timelineRow,
  toast,
} from './support/window.ts'

test('add a project, get a checkpoint, restore, undo, and switch the trigger off', async ({ app, sandbox }) => {
  const { page } = app
  const dir = sandbox.project(
    'shop',
    {
      'src/cart.ts': lines(3, 'cart'),
      'notes.txt': 'CRLF\r\nand no final newline',
      'logo.bin': Uint8Array.of(0, 255, 13, 10),
    },
    { git: true },
  )
  await addProject(app, dir)
  await expect(projectState(page)).toHaveText('Protected')

  await test.step('100 changed lines bring a checkpoint, with its reason, risk and diff', async () => {
    writeFiles(dir, { 'src/cart.ts': lines(3, 'cart') + lines(100, 'tax') })
    const row = timelineRow(page, '100 lines changed')
    await expect(row).toContainText('File changes · 0.5')
    await row.click()
    await expect(details(page)).toContainText('risk 0.5')
    await expect(changedFiles(page)).toHaveText([/src\/cart\.ts\+100/])
    await expect(diff(page).getByText('export const tax0 = 0')).toBeVisible()
  })

  const saved = readTree(dir)
  writeFiles(dir, {
    'src/cart.ts': lines(3, 'cart') + lines(95, 'tax'),
    'notes.txt': 'lost',
    'logo.bin': Uint8Array.of(0),
    'stray.txt': 'new\n',
  })
  const damaged = readTree(dir)

  await test.step('restore makes the files byte-identical', async () => {
    await button(page, 'Restore…').click()
    await expect(planned(page, 'Rewrite')).toHaveText(['logo.bin', 'notes.txt', 'src/cart.ts'])
    await expect(planned(page, 'Delete')).toHaveText(['stray.txt'])
    await button(page, 'Restore 4 files').click()
    await expect(toast(page, 'Restored')).toBeVisible()
    expect(readTree(dir)).toEqual(saved)
  })

  await test.step('undo takes it back', async () => {
    await toast(page, 'Restored').getByRole('button', { name: 'Undo' }).click()
    await expect(toast(page, 'Restore undone')).toBeVisible()
    expect(readTree(dir)).toEqual(damaged)
  })

  await test.step('with the trigger off, a larger edit is only autosaved', async () => {
    await openTab(page, 'Settings')
    await setSwitch(page, 'Lines changed', false)
    await expect
      .poll(async () => (await app.call('settings.get', { dir })).values['triggers.file_changes.enabled'])
      .toBe(false)
    const checkpoints = await app.call('checkpoints.list', { dir })

    writeFiles(dir, { 'src/orders.ts': lines(250, 'order') })
    // The save that holds the edit is the one that would have been the checkpoint.
    await expect
      .poll(async () =>
        (await app.call('files.history', { dir, path: 'src/orders.ts' })).map(({ snapshot }) => snapshot.trigger),
      )
      .toEqual(['autosave'])
    expect((await app.call('checkpoints.list', { dir })).map(({ id }) => id)).toEqual(checkpoints.map(({ id }) => id))

    await openTab(page, 'Timeline')
    await timelineRow(page, /^\d+ autosaves?$/)
      .first()
      .click()
    await expect(timelineRow(page, /^Autosave.*\+252/)).toBeVisible()
    await expect(timelineRow(page, 'File changes')).toHaveCount(1)
  })
})
