import { rmSync } from 'node:fs'
import { replaceFile, toJson } from '../files/durable.ts'
import { osPath } from '../files/names.ts'
import { childPath, lstatOrNull, parentPath, readSmallFile, realPath } from '../files/paths.ts'
import type { Project } from '../project/project.ts'
import type { Root } from '../project/root.ts'
import { isRestoreTemporary } from './temporary-name.ts'

// The intent record is on disk from before a restore's first write until after its last. The root's last
// `pre_restore` checkpoint says what that restore was to do.

export function recordIntent(project: Project, root: Root, temporaryName: string): void {
  replaceFile(project.layout.restoreIntent(root.id), toJson({ temporary_name: temporaryName }))
}

export function clearIntent(project: Project, root: Root): void {
  rmSync(project.layout.restoreIntent(root.id), { force: true })
}

export function wasInterrupted(project: Project, root: Root): boolean {
  return !root.isBeingRestored && lstatOrNull(project.layout.restoreIntent(root.id)) !== null
}

/** Removes the file that an interrupted restore was in the middle of writing. */
export function sweepTemporary(project: Project, root: Root, touched: () => readonly string[]): void {
  const name = /"temporary_name": "(.+)"/.exec(
    readSmallFile(project.layout.restoreIntent(root.id))?.toString() ?? '',
  )?.[1]
  if (!name || !isRestoreTemporary(name)) return
  for (const folder of new Set(touched().map(parentPath))) {
    const leftover = `${root.path}/${childPath(folder, name)}`
    if (lstatOrNull(leftover) && realPath(`${root.path}/${folder}`).startsWith(root.path))
      rmSync(osPath(leftover), { force: true })
  }
}
