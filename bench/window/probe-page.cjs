// Runs in the page before its own scripts. It reports long tasks, and the frame that first shows the awaited text.
const { ipcRenderer } = require('electron')

const AWAITED = '[aria-label="Timeline"] [data-kind="checkpoint"] time, p#empty'

new MutationObserver((_, observer) => {
  const element = document.querySelector(AWAITED)
  if (!element) return
  element.setAttribute('elementtiming', 'awaited')
  observer.disconnect()
}).observe(document, { childList: true, subtree: true })

new PerformanceObserver((list) => {
  for (const { renderTime } of list.getEntries()) ipcRenderer.send('probe:painted', performance.timeOrigin + renderTime)
}).observe({ type: 'element' })

new PerformanceObserver((list) => {
  for (const { duration } of list.getEntries()) ipcRenderer.send('probe:long-task', duration)
}).observe({ type: 'longtask' })
