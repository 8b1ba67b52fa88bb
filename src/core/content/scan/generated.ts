import { basename, dirname } from 'node:path'
import { listNames } from '../../base/files/names.ts'
import { isPathFault, isGone, lstatOrNull, readSmallFile } from '../../base/files/paths.ts'
import {
  BUILD_MARKERS,
  MANIFESTS,
  SOURCE_MARKERS,
  TOOL_FOLDER_PATTERN,
  TOOL_FOLDERS,
  VIRTUALENV_PARTS,
} from './build-folders.ts'

/** Folders with these names never hold a user's own work. */
const ALWAYS_GENERATED = new Set(['node_modules', '__pycache__'])

const CACHE_TAG_SIGNATURE = 'Signature: 8a477f597d28d172789f06886806bc55'

/** Where a virtualenv keeps its packages, from the folder that has its `pyvenv.cfg`. */
const VIRTUALENV_PACKAGES = /^(?:(?:lib|lib64|include)\/(?:python|pypy)\d[\d.]*t?|Lib\/site-packages)$/

/** A folder that has been listed. */
export interface Parent {
  readonly absolutePath: string
  readonly names: readonly string[]
}

/** Whether a name is one that only a tool uses. A name such as `build` or `vendor` proves nothing by itself. */
export function hasGeneratedName(name: string, ignored: boolean): boolean {
  return ALWAYS_GENERATED.has(name) || (ignored && (TOOL_FOLDERS.has(name) || TOOL_FOLDER_PATTERN.test(name)))
}

/** Whether one of `siblings` is the manifest of a tool that writes a folder of this name. */
export function isBesideManifest(name: string, siblings: readonly string[]): boolean {
  const manifest = MANIFESTS.get(name)
  return manifest !== undefined && siblings.some((sibling) => manifest.test(sibling))
}

/** Whether a tool made a folder, going by its name and what is around it. The folder itself is not listed. */
export function isInToolsPlace(parent: Parent, name: string, ignored: boolean): boolean {
  if (hasGeneratedName(name, ignored) || (ignored && isBesideManifest(name, parent.names))) return true
  const nested = `${basename(parent.absolutePath)}/${name}`
  const above = dirname(parent.absolutePath)
  if (VIRTUALENV_PACKAGES.test(nested)) return lstatOrNull(`${above}/pyvenv.cfg`) !== null
  return ignored && MANIFESTS.has(nested) && isBesideManifest(nested, namesIfReadable(above))
}

function namesIfReadable(folder: string): readonly string[] {
  try {
    return listNames(folder)
  } catch (error) {
    if (isGone(error) || isPathFault(error)) return []
    throw error
  }
}

/** Whether a folder holds a tool's marker: it is an environment, a build folder, or tagged as a cache. */
export function isMarkedGenerated({ absolutePath, names }: Parent, ignored: boolean): boolean {
  // `python -m venv .` puts its marker beside the sources, and `uv venv` adds a cache tag to it.
  if (names.includes('pyvenv.cfg')) return names.every((name) => VIRTUALENV_PARTS.has(name))
  if (names.includes('conda-meta') && lstatOrNull(`${absolutePath}/conda-meta/history`)) return true
  if (ignored && names.some((name) => BUILD_MARKERS.has(name)) && !names.some((name) => SOURCE_MARKERS.has(name)))
    return true
  if (!names.includes('CACHEDIR.TAG')) return false
  return readSmallFile(`${absolutePath}/CACHEDIR.TAG`)?.toString().startsWith(CACHE_TAG_SIGNATURE) ?? false
}

/** Whether the evidence against a generated folder can go while its parent's listing stays the same. */
export function restsOnMarker(name: string, siblings: readonly string[]): boolean {
  return !hasGeneratedName(name, true) && !isBesideManifest(name, siblings)
}

const NESTING_FOLDERS = Map.groupBy(
  [...MANIFESTS.keys()].filter((folder) => folder.includes('/')),
  (folder) => dirname(folder),
)

/** A key that changes when a manifest that explains one of these names comes or goes. */
export function evidenceKey(names: readonly string[]): string {
  const explained: string[] = []
  for (const name of names) {
    if (name === 'pyvenv.cfg' || isBesideManifest(name, names)) explained.push(name)
    const nested = NESTING_FOLDERS.get(name)
    if (nested) explained.push(...nested.filter((folder) => isBesideManifest(folder, names)))
  }
  return explained.join()
}

/** Extensions of compiled files that data also uses: a mesh, a protein, a game's level. */
const COMPILED_OR_DATA = /\.(obj|pdb|map)$/
const COMPILED =
  /\.(o|a|lib|lo|la|ko|so|dylib|dll|exe|gch|pch|class|py[co]|rlib|rmeta|beam|hi|tsbuildinfo|([cm]?[jt]s|css)\.map)$/
/** Extensions that people also write by hand, so they count only if git ignores the file. */
const COMPILED_IF_IGNORED = /\.([cm]?js|d\.[cm]?ts|css|d|cmd|aux)$/

/** Whether a saved file looks like a tool's work. With `namesIn`, which lists a folder, manifests count too. */
export function looksBuilt(path: string, ignored: boolean, namesIn?: (folder: string) => readonly string[]): boolean {
  if (COMPILED.test(path) || (ignored && COMPILED_IF_IGNORED.test(path))) return true
  const folders = path.split('/').slice(0, -1)
  return folders.some(
    (name, depth) =>
      hasGeneratedName(name, true) ||
      (namesIn !== undefined &&
        MANIFESTS.has(name) &&
        isBesideManifest(name, namesIn(folders.slice(0, depth).join('/')))),
  )
}

const USUAL_OUTPUT = /(^|\/)(\.?_?build|dist|obj|out|\.output|target)\//

/** A wider guess than `looksBuilt`, for when a wrong yes costs only a rebuild. */
export function mayBeBuilt(path: string, ignored: boolean): boolean {
  return looksBuilt(path, ignored) || COMPILED_OR_DATA.test(path) || USUAL_OUTPUT.test(path)
}

/** Extensions that only compilers produce. Those that data also uses (`.obj`, `.pdb`, a bare `.map`) are left out. */
const BUILD_PRODUCT =
  /\.(o|a|lo|la|ko|so|dylib|dll|exe|gch|pch|class|py[co]|rlib|rmeta|beam|tsbuildinfo|([cm]?[jt]s|css)\.map)$/

/** Whether a file is surely a compiler's, going by its path. Stricter than `looksBuilt`: `config.js` is never one. */
export function isBuildProduct(path: string, ignored: boolean): boolean {
  return ignored && BUILD_PRODUCT.test(path)
}
