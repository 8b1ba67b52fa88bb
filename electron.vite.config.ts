import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'
import { quietSqlite } from './scripts/build/quiet-sqlite.js'

// The targets are those of Electron 41, the oldest runtime that Belay supports.
const NODE_TARGET = 'node24.14'
const CHROME_TARGET = 'chrome146'

export default defineConfig({
  main: {
    plugins: [quietSqlite()],
    build: {
      target: NODE_TARGET,
      externalizeDeps: false,
      rolldownOptions: {
        input: {
          index: 'src/main/index.ts',
          cli: 'src/cli/main.ts',
          'project-worker': 'src/service/project-worker.ts',
        },
        // One flat folder, because the service looks for the worker beside its own chunk.
        output: { entryFileNames: '[name].js', chunkFileNames: '[name]-[hash].js' },
      },
    },
  },
  preload: {
    build: {
      target: NODE_TARGET,
      externalizeDeps: false,
      // A sandboxed preload must be one CommonJS file.
      rolldownOptions: { input: 'src/preload/index.ts', output: { format: 'cjs', entryFileNames: 'index.cjs' } },
    },
  },
  renderer: {
    plugins: [react()],
    worker: { format: 'es' },
    build: {
      target: CHROME_TARGET,
      minify: true,
      // Assets load from disk, so their size costs little, and the CSP allows no inlined fonts.
      assetsInlineLimit: 0,
      chunkSizeWarningLimit: 4000,
    },
  },
})
