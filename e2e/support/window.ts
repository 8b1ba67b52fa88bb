import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs'
import path from 'node:path'
import { expect, type Page } from '@playwright/test'
import type { BelayApp } from './belay-app.ts'

/** Lines of code that no other `name` shares. */
export const lines = (count: number, name = 'value') =>
  Array.from({ length: count }, (_, index) => `export const ${name}${index} = ${index}\n`).join('')

/** Every entry's mode and bytes, by path, without `.git`. */
export function readTree(dir: string) {
  const names = readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter(
    (name) => name.split(path.sep)[0] !== '.git',
  )
  return Object.fromEntries(
    names.map((name) => {
      const file = path.join(dir, name)
      const stats = lstatSync(file)
      if (stats.isSymbolicLink()) return [name, { target: readlinkSync(file) }]
      return [name, { mode: stats.mode, bytes: stats.isFile() ? readFileSync(file).toString('base64') : null }]
    }),
  )
}

export const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true })
export const timelineRows = (page: Page) => page.getByRole('listbox', { name: 'Timeline' }).getByRole('option')
export const timelineRow = (page: Page, text: string | RegExp) => timelineRows(page).filter({ hasText: text })
export const changedFiles = (page: Page) => page.getByRole('listbox', { name: 'Changed files' }).getByRole('option')
export const details = (page: Page) => page.getByRole('region', { name: 'Details' })
export const diff = (page: Page) => page.getByRole('group', { name: 'Diff', exact: true })
export const dialog = (page: Page) => page.getByRole('dialog')
export const planned = (page: Page, group: string) =>
  dialog(page).getByRole('listbox', { name: group }).getByRole('option')
export const toast = (page: Page, title: string) => page.getByRole('alertdialog', { name: title, exact: true })
export const projectState = (page: Page) => page.getByRole('status', { name: 'Project state' })
export const openTab = (page: Page, name: string) => page.getByRole('tab', { name }).click()

/** Adds a project as a user does, and waits for its timeline. */
export async function addProject(app: BelayApp, dir: string) {
  await app.answerFolderPicker(dir)
  await button(app.page, 'Add project').click()
  await expect(app.page.getByRole('heading', { name: path.basename(dir), exact: true })).toBeVisible()
  await expect(timelineRow(app.page, 'Baseline')).toBeVisible()
}

/** Takes a checkpoint as a user does, and waits until it is the one on show. */
export async function checkpointNow(page: Page, description: string) {
  await button(page, 'Checkpoint now').click()
  await dialog(page).getByRole('textbox').fill(description)
  await page.keyboard.press('Enter')
  await expect(details(page).getByRole('heading', { name: description })).toBeVisible()
}

export async function setSwitch(page: Page, name: string, on: boolean) {
  const control = page.getByRole('switch', { name, exact: true })
  await expect(control).toBeChecked({ checked: !on })
  await control.press('Space')
  await expect(control).toBeChecked({ checked: on })
}

export async function pick(page: Page, picker: string, option: string | RegExp) {
  await page.getByRole('button', { name: picker }).click()
  await page.getByRole('listbox', { name: picker }).getByRole('option', { name: option }).click()
}
