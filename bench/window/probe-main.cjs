// Runs in the main process before the app, Belay or the empty one. It watches, and changes nothing.
const path = require('node:path')
const { app, ipcMain } = require('electron')

app.on('session-created', (session) =>
  session.registerPreloadScript({ type: 'frame', filePath: path.join(__dirname, 'probe-page.cjs') }),
)
ipcMain.on('probe:painted', (_, atMs) => console.log(`painted ${atMs}`))

globalThis.longTasksMs = []
ipcMain.on('probe:long-task', (_, tookMs) => globalThis.longTasksMs.push(tookMs))
