import { byFolder } from '../../../shared/by-folder.ts'
import { counted, formatBytes, inBackticks, joinedWithAnd } from '../../../shared/format.ts'
import type { Problem } from '../../../shared/projects.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { waitingFiles, type ScannedFolder } from '../../content/scan/scanned.ts'

const MOST_NAMED = 3
const namesByScan = new WeakMap<ScannedFolder, string>()

/** "`dump.sql` (3.0 GB) and 1,200 files in `clips/` (8.1 GB)", largest first. */
function nameWaiting(scan: ScannedFolder): string {
  const groups = byFolder([...waitingFiles(scan)], MOST_NAMED)
    .map(({ path, items }) => ({ path, files: items.length, bytes: items.reduce((sum, { bytes }) => sum + bytes, 0) }))
    .toSorted((a, b) => b.bytes - a.bytes)
  const names = groups
    .slice(0, MOST_NAMED)
    .map(
      ({ path, files, bytes }) =>
        `${files > 1 ? `${counted(files, 'file')} in ` : ''}${inBackticks(path)} (${formatBytes(bytes)})`,
    )
  const others = groups.slice(MOST_NAMED).reduce((sum, { files }) => sum + files, 0)
  return joinedWithAnd(others > 0 ? [...names, counted(others, 'other file')] : names)
}

/** Set while files wait because the disk that holds Belay's data is nearly full. */
export function noRoomProblem(project: Project, root: Root): Problem | null {
  if (!root.backlog.lacksRoom) return null
  const scan = root.scanCache.get()?.folder
  if (scan && !namesByScan.has(scan)) namesByScan.set(scan, nameWaiting(scan))
  const { files, bytes } = root.backlog.totals()
  const names = (scan && namesByScan.get(scan)) || `${counted(files, 'file')} (${formatBytes(bytes)})`
  return {
    kind: 'no_room',
    message: `There is no room to save ${names}${root === project.mainRoot ? '' : ` in ${root.title}`}.`,
    hint:
      `The disk that holds ${inBackticks(project.home)} is nearly full. Free some space, and Belay carries on by itself. ` +
      'Or leave out what you can spare, in Settings or with `belay coverage --exclude PATH`.',
  }
}

export function reportNoRoom(project: Project, root: Root): void {
  const problem = noRoomProblem(project, root)
  if (!problem) return
  const title = `Large data in ${root.title} is not being saved`
  const detail = `${problem.message} ${problem.hint}`
  project.journal.record({ kind: 'protection', level: 'warning', message: title, detail, root: root.path })
  project.journal.notifyLostProtection(root.path, title, detail)
}
