import { contextBridge, ipcRenderer, webUtils } from 'electron'
import type { Bridge, WindowEvent } from '../shared/desktop.ts'

type Listener = (event: WindowEvent) => void

const listeners = new Set<Listener>()
/** What opens the window, and the news that waited for it, arrive before the page listens. */
const KEPT_UNTIL_HEARD: ReadonlySet<WindowEvent['type']> = new Set(['command', 'open', 'show', 'notice'])
const early: WindowEvent[] = []

function deliver(event: WindowEvent): void {
  if (listeners.size === 0 && KEPT_UNTIL_HEARD.has(event.type)) early.push(event)
  for (const listener of listeners) listener(event)
}

ipcRenderer.on('belay:event', (_, event: WindowEvent) => deliver(event))

const bridge: Bridge = {
  call: (name, input) => ipcRenderer.invoke('belay:call', name, input),
  subscribe(listener) {
    listeners.add(listener)
    queueMicrotask(() => early.splice(0).forEach(deliver))
    return () => void listeners.delete(listener)
  },
  pathOf: (file) => webUtils.getPathForFile(file as File),
}

contextBridge.exposeInMainWorld('belay', bridge)
