import { isBuiltin } from 'node:module'
import path from 'node:path'

/**
 * What each folder of src/ may import besides itself. `outside` lists kinds of module: `node`, `electron`, `package`
 * (any other npm package), or one package by name.
 */
const LAYERS = {
  shared: { layers: [], outside: ['zod'] },
  core: { layers: ['shared'], outside: ['node', 'package'] },
  agents: { layers: ['core', 'shared'], outside: ['node', 'package'] },
  service: { layers: ['agents', 'core', 'shared'], outside: ['node', 'package'] },
  cli: { layers: ['service', 'agents', 'core', 'shared'], outside: ['node', 'package'] },
  main: { layers: ['service', 'agents', 'core', 'shared'], outside: ['node', 'package', 'electron'] },
  preload: { layers: ['shared'], outside: ['electron'] },
  renderer: { layers: ['shared'], outside: ['package'] },
  testing: { layers: ['cli', 'service', 'agents', 'core', 'shared'], outside: ['node', 'package'] },
}

const TEST_EXTRAS = { layers: ['testing'], outside: ['node', 'package'] }

function layerOf(root, file) {
  const [top, layer] = path.relative(root, file).split(path.sep)
  return top === 'src' ? layer : undefined
}

/** Tests, and their helpers in any folder named `testing`. */
function isTestCode(root, file) {
  return /\.test\.tsx?$/.test(file) || path.relative(root, file).split(path.sep).includes('testing')
}

function kindOf(specifier) {
  if (specifier.startsWith('node:') || isBuiltin(specifier)) return 'node'
  return /^electron($|[/-])/.test(specifier) ? 'electron' : 'package'
}

/** Says why `file` may not import `specifier`, or returns null when it may. */
export function importProblem(root, file, specifier) {
  const layer = layerOf(root, file)
  if (layer === undefined) return null
  if (!Object.hasOwn(LAYERS, layer)) return `src/${layer} is not a layer. Add it to scripts/lint/layers.js.`

  const isTest = isTestCode(root, file)
  const grants = isTest ? [LAYERS[layer], TEST_EXTRAS] : [LAYERS[layer]]
  if (specifier.startsWith('.') || path.isAbsolute(specifier)) {
    const imported = path.resolve(path.dirname(file), specifier)
    if (!isTest && isTestCode(root, imported)) return 'Only tests may import test code.'
    const target = layerOf(root, imported)
    // Files outside src/, such as package.json and icons, are data.
    if (target === undefined && !/\.[cm]?[jt]sx?$/.test(specifier)) return null
    if (target === layer || grants.some(({ layers }) => layers.includes(target))) return null
    return `src/${layer} must not import ${target === undefined ? 'code outside src' : `src/${target}`}.`
  }

  const names = [kindOf(specifier), specifier.split('/')[0]]
  if (grants.some(({ outside }) => names.some((name) => outside.includes(name)))) return null
  return `src/${layer} must not import ${specifier}.`
}
