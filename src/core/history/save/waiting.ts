import { counted, formatDuration, inBackticks } from '../../../shared/format.ts'
import { scannedFile, waitingFiles, type ScannedFolder } from '../../content/scan/scanned.ts'
import type { WaitingRecord } from '../../content/store/snapshot.ts'

// What a snapshot records and says of the files that its save left for the backlog.

type Area = WaitingRecord['areas'][number]

const MOST_AREAS = 5

const sum = (areas: readonly Area[]): number => areas.reduce((total, { files }) => total + (files ?? 1), 0)

/** Its cost does not grow with the number of files, since each save before a command pays it. */
export function summarizeWaiting(root: ScannedFolder, scannedAtMs: number): WaitingRecord | undefined {
  if (root.waitingTotal === 0) return undefined
  const isFew = (folder: ScannedFolder): boolean => folder.waitingTotal <= MOST_AREAS
  const eachFile = (folder: ScannedFolder, at: string): Area[] =>
    Array.from(waitingFiles(folder, at), (file) => {
      const stale = scannedFile(file.folder, file.name)?.stale
      return { path: file.path, files: null, ...(stale && { copy_from: stale }) }
    })
  const inside = [...root.entries].flatMap(([name, entry]): Area[] => {
    if (entry.type !== 'folder') return []
    return isFew(entry.content) ? eachFile(entry.content, name) : [{ path: name, files: entry.content.waitingTotal }]
  })
  const own = root.waiting.size <= MOST_AREAS ? eachFile({ ...root, waitingTotal: root.waiting.size }, '') : []
  const named = [...own, ...inside].slice(0, 2 * MOST_AREAS)
  const others = root.waitingTotal - sum(named)
  return { scanned_at_ms: scannedAtMs, areas: others > 0 ? [...named, { path: '', files: others }] : named }
}

/** The record after these paths have been filled in. */
export function afterFilling(waiting: WaitingRecord, paths: Iterable<string>): WaitingRecord | undefined {
  const counts = waiting.areas.map((area) => ({ area, left: area.files ?? 1 }))
  for (const path of paths) {
    const count = counts.find(({ area }) => [path, ''].includes(area.path) || path.startsWith(`${area.path}/`))
    if (count) count.left--
  }
  const areas = counts.flatMap(({ area, left }) => (left > 0 ? { ...area, files: area.files && left } : []))
  return areas.length > 0 ? { ...waiting, areas } : undefined
}

export function describeWaiting(waiting: WaitingRecord | undefined): string[] {
  return (waiting?.areas ?? []).map(({ path, files, copy_from }) => {
    if (files !== null) {
      const what = `${counted(files, 'new or changed file')}${path === '' ? '' : ` in ${inBackticks(path)}`}`
      return `This lacks the latest bytes of ${what}, which had to wait. It holds the last good copy of any that had one.`
    }
    if (copy_from === undefined) return `This lacks ${inBackticks(path)}, which was still waiting to be saved.`
    const age = formatDuration(Math.max(1000, (waiting?.scanned_at_ms ?? 0) - Date.parse(copy_from)))
    return `This lacks the latest changes to ${inBackticks(path)}. It holds the last good copy, written ${age} earlier.`
  })
}

export function withoutWaiting(warnings: readonly string[], waiting: WaitingRecord | undefined): string[] {
  const said = describeWaiting(waiting)
  return warnings.filter((warning) => !said.includes(warning))
}
