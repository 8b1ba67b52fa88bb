import { watch } from 'chokidar'
import { ancestorPaths, relativeInside } from '../../core/files/paths.ts'

export interface FileWatcher {
  readonly ready: Promise<void>
  readonly close: () => Promise<void>
}

interface WatchOptions {
  /** Folders not to watch, relative to the root. */
  readonly skipped: ReadonlySet<string>
  /** A hint that it is time to scan. Under load some are dropped, so they say nothing of what changed. */
  readonly onChange: () => void
  readonly onError: (error: unknown) => void
}

export function watchFiles(rootPath: string, { skipped, onChange, onError }: WatchOptions): FileWatcher {
  const isSkipped = (path: string): boolean => {
    const inside = relativeInside(rootPath, path)
    if (!inside) return false
    return [inside, ...ancestorPaths(inside)].some(
      (part) => skipped.has(part) || part === '.git' || part.endsWith('/.git'),
    )
  }
  const watcher = watch(rootPath, {
    ignored: isSkipped,
    ignoreInitial: true,
    followSymlinks: false,
    ignorePermissionErrors: true,
    // This would hide editors' backup files, which are saved like any other.
    atomic: false,
  })
  const { promise: ready, resolve } = Promise.withResolvers<void>()
  watcher.on('ready', resolve).on('all', onChange).on('error', onError)
  // A change of mode alone, or to a name that is not UTF-8, shows only here.
  watcher.on('raw', (_event, name, details) => {
    const folder = details && typeof details === 'object' && 'watchedPath' in details ? details.watchedPath : undefined
    if (typeof folder === 'string' && relativeInside(rootPath, folder) !== null && !isSkipped(`${folder}/${name}`))
      onChange()
  })
  return {
    ready,
    close: () => {
      resolve()
      return watcher.close()
    },
  }
}
