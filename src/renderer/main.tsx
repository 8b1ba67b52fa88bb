import '@fontsource-variable/inter/wght.css'
import '@fontsource-variable/jetbrains-mono/wght.css'
import './ui/theme.css'
import { StrictMode } from 'react'
import { createRoot } from 'react-dom/client'
import { App } from './app/app.tsx'
import { connectWindow } from './app/connect-window.ts'

const container = document.getElementById('root')
if (!container) throw new Error('index.html has no #root element.')

connectWindow()
createRoot(container).render(
  <StrictMode>
    <App />
  </StrictMode>,
)
