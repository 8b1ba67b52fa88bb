import { contextBridge, ipcRenderer, webUtils } from 'electron'
import type { Bridge, WindowEvent } from '../shared/desktop.ts'

type Listener = (event: WindowEvent) => void

const listeners = new Set<Listener>()
/** A menu command or a notification can open the window, and then arrives before the page listens. */
const early: WindowEvent[] = []

function deliver(event: WindowEvent): void {
  if (listeners.size === 0 && (event.type === 'command' || event.type === 'open')) early.push(event)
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
