const ID = 'virtual:quiet-sqlite'
const SQLITE_IMPORT = /(?<=from |import\()(['"])node:sqlite\1/g

const SOURCE = `
const emitWarning = process.emitWarning
process.emitWarning = () => {}
const sqlite = process.getBuiltinModule('node:sqlite')
process.emitWarning = emitWarning
export const { DatabaseSync, StatementSync, backup, constants } = sqlite
export default sqlite
`

/**
 * Older Node 24 releases, Electron 41's among them, print an ExperimentalWarning when node:sqlite loads. A static
 * import loads it before any of our code runs, so this plugin swaps the import for a module that loads it quietly.
 */
export function quietSqlite() {
  return {
    name: 'belay:quiet-sqlite',
    transform: {
      filter: { id: { exclude: /quiet-sqlite/ }, code: 'node:sqlite' },
      handler: (code) => ({ code: code.replace(SQLITE_IMPORT, `'${ID}'`), map: null }),
    },
    resolveId: (id) => (id === ID ? `\0${ID}` : null),
    load: (id) => (id === `\0${ID}` ? SOURCE : null),
  }
}
