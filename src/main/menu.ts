import type { MenuItemConstructorOptions as Item } from 'electron'
import type { DesktopEvent } from '../shared/desktop.ts'

type Command = Extract<DesktopEvent, { type: 'command' }>['command']

export interface MenuOptions {
  readonly platform: NodeJS.Platform
  /** Adds the developer tools. */
  readonly developer: boolean
  readonly onCommand: (command: Command) => void
}

const SEPARATOR: Item = { type: 'separator' }

export function menuTemplate({ platform, developer, onCommand }: MenuOptions): Item[] {
  const item = (id: Command, label: string, accelerator: string): Item => ({
    id,
    label,
    accelerator,
    click: () => onCommand(id),
  })
  const settings = item('open-settings', 'Settings…', 'CmdOrCtrl+,')
  const actions = [
    item('add-project', 'Add Project…', 'CmdOrCtrl+O'),
    item('checkpoint-now', 'Checkpoint Now…', 'CmdOrCtrl+S'),
    SEPARATOR,
  ]
  const view: Item = {
    label: '&View',
    submenu: [
      { role: 'resetZoom' },
      { role: 'zoomIn' },
      { role: 'zoomOut' },
      SEPARATOR,
      { role: 'togglefullscreen' },
      SEPARATOR,
      { role: 'reload' },
      ...(developer ? [{ role: 'toggleDevTools' } as const] : []),
    ],
  }

  if (platform !== 'darwin') {
    return [
      { label: '&File', submenu: [...actions, settings, SEPARATOR, { role: 'close' }, { role: 'quit' }] },
      { role: 'editMenu' },
      view,
      { label: '&Help', submenu: [{ role: 'about' }] },
    ]
  }
  return [
    {
      label: 'Belay',
      submenu: [
        { role: 'about' },
        SEPARATOR,
        settings,
        SEPARATOR,
        { role: 'services' },
        SEPARATOR,
        { role: 'hide' },
        { role: 'hideOthers' },
        { role: 'unhide' },
        SEPARATOR,
        { role: 'quit' },
      ],
    },
    { label: 'File', submenu: [...actions, { role: 'close' }] },
    { role: 'editMenu' },
    view,
    { role: 'windowMenu' },
  ]
}
