// Runs in the main process before the app. It records what the real tray is given, and changes nothing.
const { Tray } = require('electron')

globalThis.trayWatch = { menusSet: 0 }
for (const [method, field] of Object.entries({ setContextMenu: 'menu', setImage: 'image', setToolTip: 'toolTip' })) {
  const original = Tray.prototype[method]
  Tray.prototype[method] = function (value) {
    globalThis.trayWatch[field] = value
    if (field === 'menu') globalThis.trayWatch.menusSet += 1
    return original.call(this, value)
  }
}
