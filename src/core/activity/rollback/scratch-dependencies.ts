import * as fs from 'node:fs'
import { posix } from 'node:path'
import { systemCode } from '../../../shared/errors.ts'
import { listNames, osPath } from '../../base/files/names.ts'
import { lstatOrNull, readSmallFile } from '../../base/files/paths.ts'
import type { Pacer } from '../../base/pacer.ts'
import type { LeftOut } from '../../content/store/folder.ts'
import type { Relocation } from './scratch-environment.ts'

export const DEPENDENCY_FOLDER =
  /(^|\/)(node_modules|bower_components|vendor|Pods|\.yarn|lib(64)?\/python\d[\d.]*t?|site-packages)(\/|$)/
/** What tools keep in node_modules about the project's own files. */
const TOOL_CACHE = /^\.(cache|vite|vite-temp|vitest|tmp|astro)$/
/** Launchers and editable installs hold the project's absolute path. */
const HOLDS_PATHS = /(^|\/)(\.?bin|Scripts)\/[^/]+$|\.(pth|egg-link)$|\/(__editable__|_editable_)[^/]*\.py$/
const LARGEST_LAUNCHER_BYTES = 256 * 1024

/** Whether a left-out folder holds installed packages. Build output does not count: each state must rebuild it. */
export function isDependency(rootPath: string, path: string, { reason }: LeftOut): boolean {
  if (!['generated', 'large_ignored_folder', 'excluded'].includes(reason)) return false
  if (TOOL_CACHE.test(posix.basename(path))) return false
  return DEPENDENCY_FOLDER.test(path) || lstatOrNull(`${rootPath}/${path}/pyvenv.cfg`) !== null
}

/** Copies a dependency, as a clone if the disk allows. A link would let a tool write to the project's own. */
export async function copyDependency(place: Relocation, path: string, pacer: Pacer): Promise<void> {
  if (pacer.due) await pacer.pause()
  const [from, to] = [`${place.from}/${path}`, osPath(`${place.to}/${path}`)]
  try {
    const stats = lstatOrNull(from)
    if (stats?.isSymbolicLink()) {
      fs.symlinkSync(place.linkTarget(path, fs.readlinkSync(osPath(from))), to, 'junction')
    } else if (stats?.isDirectory()) {
      fs.mkdirSync(to)
      const isPackageList = posix.basename(path) === 'node_modules'
      for (const name of listNames(from))
        if (!(isPackageList && TOOL_CACHE.test(name))) await copyDependency(place, `${path}/${name}`, pacer)
    } else if (stats?.isFile()) {
      const bytes = HOLDS_PATHS.test(path) ? readSmallFile(from, LARGEST_LAUNCHER_BYTES) : null
      if (bytes?.includes(place.from) && !bytes.includes(0)) {
        fs.writeFileSync(to, place.inText(bytes.toString()), { mode: stats.mode })
      } else {
        fs.copyFileSync(osPath(from), to, fs.constants.COPYFILE_FICLONE)
        // Python's compiled files are good only while their sources keep their times.
        if (path.endsWith('.py')) fs.utimesSync(to, stats.atime, stats.mtime)
      }
    }
  } catch (error) {
    if (!['ENOENT', 'EACCES'].includes(systemCode(error) ?? '')) throw error
  }
}

export function toolCachesIn(folder: string): string[] {
  const names = lstatOrNull(folder)?.isDirectory() ? listNames(folder) : []
  return names.filter((name) => TOOL_CACHE.test(name)).map((name) => `${folder}/${name}`)
}

/** Changes when anything in a copy is added, removed or written to. Compiled Python of unchanged sources does not count. */
export async function stampDependency(path: string, pacer: Pacer): Promise<string> {
  let [count, newestMs, bytes] = [0, 0, 0]
  const waiting = [path]
  for (let next = waiting.pop(); next !== undefined; next = waiting.pop()) {
    if (pacer.due) await pacer.pause()
    const stats = lstatOrNull(next)
    if (!stats) continue
    count += 1
    if (stats.isDirectory()) {
      for (const name of listNames(next)) if (name !== '__pycache__') waiting.push(`${next}/${name}`)
    } else {
      newestMs = Math.max(newestMs, stats.ctimeMs)
      bytes += stats.size
    }
  }
  return `${count} ${newestMs} ${bytes}`
}
