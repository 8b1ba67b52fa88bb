// Renders icon.svg and tray.svg in resources/. Run it after editing either: npx electron scripts/render-icon.cjs
const { readFileSync, writeFileSync } = require('node:fs')
const path = require('node:path')
const { app, BrowserWindow } = require('electron')

const RESOURCES = path.join(__dirname, '../resources')
const ICON_PX = 512
const TRAY_STATES = ['protected', 'paused', 'needs-you', 'trouble']
/** Linux and Windows scale an icon to their panel. macOS shows it at its own size. */
const TRAY_STYLES = [
  { suffix: '', className: '', sizePx: 32 },
  { suffix: 'Template', className: 'template', sizePx: 18 },
]

/** Runs in the page. */
async function rasterize(source, size) {
  const image = Object.assign(new Image(), { src: source })
  await image.decode()
  const canvas = Object.assign(document.createElement('canvas'), { width: size, height: size })
  canvas.getContext('2d').drawImage(image, 0, 0, size, size)
  return canvas.toDataURL('image/png').split(',')[1]
}

void app.whenReady().then(async () => {
  const { webContents } = new BrowserWindow({ show: false })
  await webContents.loadURL('about:blank')

  async function render(svg, sizePx, name) {
    const source = `data:image/svg+xml;base64,${Buffer.from(svg).toString('base64')}`
    const png = await webContents.executeJavaScript(`(${rasterize.toString()})('${source}', ${sizePx})`)
    writeFileSync(path.join(RESOURCES, name), png, 'base64')
  }

  await render(readFileSync(path.join(RESOURCES, 'icon.svg')), ICON_PX, 'icon.png')
  const tray = readFileSync(path.join(RESOURCES, 'tray.svg'), 'utf8')
  for (const state of TRAY_STATES) {
    for (const { suffix, className, sizePx } of TRAY_STYLES) {
      const svg = tray.replace('<svg ', `<svg class="${state} ${className}" `)
      await render(svg, sizePx, `tray/${state}${suffix}.png`)
      await render(svg, sizePx * 2, `tray/${state}${suffix}@2x.png`)
    }
  }
  app.quit()
})
