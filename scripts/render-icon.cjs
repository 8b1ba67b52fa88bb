// Renders resources/icon.svg to icon.png. Run it after editing the drawing: npx electron scripts/render-icon.cjs
const { readFileSync, writeFileSync } = require('node:fs')
const path = require('node:path')
const { app, BrowserWindow } = require('electron')

const RESOURCES = path.join(__dirname, '../resources')
const SIZE_PX = 512

/** Runs in the page. */
async function rasterize(source, size) {
  const image = Object.assign(new Image(), { src: source })
  await image.decode()
  const canvas = Object.assign(document.createElement('canvas'), { width: size, height: size })
  canvas.getContext('2d').drawImage(image, 0, 0, size, size)
  return canvas.toDataURL('image/png').split(',')[1]
}

void app.whenReady().then(async () => {
  const source = `data:image/svg+xml;base64,${readFileSync(path.join(RESOURCES, 'icon.svg'), 'base64')}`
  const { webContents } = new BrowserWindow({ show: false })
  await webContents.loadURL('about:blank')
  const png = await webContents.executeJavaScript(`(${rasterize.toString()})('${source}', ${SIZE_PX})`)
  writeFileSync(path.join(RESOURCES, 'icon.png'), png, 'base64')
  app.quit()
})
