import { databaseOf } from '../../base/files/databases.ts'
import { parentPath } from '../../base/files/paths.ts'
import type { Pacer } from '../../base/pacer.ts'
import type { History } from './history.ts'
import { DEPENDENCY_FOLDER } from './scratch-dependencies.ts'

/** How much ignored data a scratch copy takes in all. TMPDIR may be in memory, and a run may make it be written again. */
export const DATA_LIMIT = { bytes: 500 * 1024 * 1024, files: 20_000 }

/** An ignored file, a database with its companions, or an outermost ignored folder. */
interface DataUnit {
  readonly paths: string[]
  bytes: number
}

/** The ignored data that does not fit into a scratch copy: the files of each unit, by its path. The smallest fit first. */
export async function findOversizedData({ project, entries }: History, pacer: Pacer): Promise<Map<string, string[]>> {
  const units = new Map<string, DataUnit>()
  for (const [path, entry] of entries) {
    if (entry.type === 'folder' || !entry.ignored || DEPENDENCY_FOLDER.test(path)) continue
    if (pacer.due) await pacer.pause()
    let top = databaseOf(path) ?? path
    while (entries.get(parentPath(top))?.ignored) top = parentPath(top)
    const unit = units.get(top) ?? { paths: [], bytes: 0 }
    units.set(top, unit)
    if (unit.paths.push(path) <= DATA_LIMIT.files) unit.bytes += project.store.objects.sizeOf(entry.oid)
  }
  const oversized = new Map<string, string[]>()
  let room = DATA_LIMIT
  for (const [top, { paths, bytes }] of [...units].toSorted(([, a], [, b]) => a.bytes - b.bytes)) {
    if (bytes > room.bytes || paths.length > room.files) oversized.set(top, paths)
    else room = { bytes: room.bytes - bytes, files: room.files - paths.length }
  }
  return oversized
}
