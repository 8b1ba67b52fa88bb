import react from '@vitejs/plugin-react'
import { defineConfig } from 'electron-vite'
import type { Plugin } from 'vite'
import { quietSqlite } from './scripts/build/quiet-sqlite.js'

// The targets are those of Electron 41, the oldest runtime that Belay supports.
const NODE_TARGET = 'node24.14'
const CHROME_TARGET = 'chrome146'

/** The notices of the libraries in a bundle, which their licences ask to be shipped with it. */
const LICENSES = { fileName: 'third-party-licenses.md' }

const BUILTIN_IMPORT = /^import ([\w$]+)?(?:, )?(\{ [^}]+ \})? from "(node:[\w/]+|electron)";$/gm

/**
 * Importing a built-in module evaluates all of its exports, even the lazy ones: `node:http` loads a whole fetch client,
 * and `electron` every API. This takes only the names that a chunk uses.
 */
function plainBuiltins(): Plugin {
  const rewrite = (_: string, whole: string | undefined, names: string | undefined, id: string): string => {
    // A chunk may import `process` itself, under that name.
    const source =
      id === 'electron'
        ? `globalThis.process.getBuiltinModule("node:module").createRequire(import.meta.url)("electron")`
        : `globalThis.process.getBuiltinModule("${id}")`
    const bindings = [whole, names?.replaceAll(' as ', ': ')].filter((binding) => binding !== undefined)
    return bindings.map((binding) => `const ${binding} = ${source};`).join(' ')
  }
  return {
    name: 'belay:plain-builtins',
    renderChunk: (code) => ({ code: code.replace(BUILTIN_IMPORT, rewrite), map: null }),
  }
}

export default defineConfig({
  main: {
    plugins: [quietSqlite(), plainBuiltins()],
    build: {
      target: NODE_TARGET,
      license: LICENSES,
      externalizeDeps: false,
      rolldownOptions: {
        input: {
          index: 'src/main/index.ts',
          cli: 'src/cli/main.ts',
          'project-worker': 'src/service/project-worker.ts',
          'look-ahead-worker': 'src/core/content/scan/look-ahead-worker.ts',
          'compress-worker': 'src/core/content/store/compress-worker.ts',
          'database-copy-worker': 'src/core/content/scan/database-copy-worker.ts',
        },
        // One flat folder, because a worker is looked for beside the chunk that starts it.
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
      license: LICENSES,
      minify: true,
      // One style sheet, so that the order of its rules does not depend on which views were opened first.
      cssCodeSplit: false,
      // Assets load from disk, so their size costs little, and the CSP allows no inlined fonts.
      assetsInlineLimit: 0,
      chunkSizeWarningLimit: 4000,
    },
  },
})
