// Runs in the main process before the app. Message boxes wait in a list, where a test reads and answers them.
const { dialog } = require('electron')

globalThis.messageBoxes = []
dialog.showMessageBox = (options) =>
  new Promise((resolve) => {
    const press = (label) => resolve({ response: options.buttons.indexOf(label) })
    globalThis.messageBoxes.push({ options, press })
  })
