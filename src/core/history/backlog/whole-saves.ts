import type { Metadata } from '../../../shared/snapshots.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { missingFolder } from '../save/capture.ts'
import { catchUpOnDeletion } from '../save/requests.ts'
import { save } from '../save/save.ts'
import { unsavedIn } from '../save/unsaved.ts'
import { completeSnapshot } from './catch-up.ts'

// The saves that a user asks for. They return only once the large files are saved too.

/** Always saves, even with nothing changed and everything switched off. */
export async function takeCheckpoint(project: Project, root: Root, text = ''): Promise<Metadata> {
  const description = text.trim() || null
  const reason = description?.split(/[\r\n]/)[0]?.slice(0, 200) ?? 'Manual checkpoint'
  await root.folderMeasures.refresh()
  const snapshot = await project.writes.run((lock) => {
    root.recheck(null)
    return save(project, root, lock, { label: { trigger: 'manual', reason, description } })
  })
  const metadata = await completeSnapshot(project, root, snapshot)
  await finishCounting(project, root)
  return metadata
}

/** Takes a new project's first snapshot, even if automatic saves are off. */
export async function takeBaseline(project: Project, root: Root): Promise<void> {
  const snapshot = await project.writes.run(async (lock) => {
    if (root.isMissing()) throw missingFolder(project, root)
    return !root.newest() || project.offSwitch() === null ? save(project, root, lock) : null
  })
  if (snapshot) await completeSnapshot(project, root, snapshot)
  await finishCounting(project, root)
}

/** A scan stops counting a folder once it is over the limits. The user is told its whole size. */
async function finishCounting(project: Project, root: Root): Promise<void> {
  await root.folderMeasures.refresh()
  if (unsavedIn(project, root).paths.some(({ is_partial }) => is_partial)) await catchUpOnDeletion(project, root)
}
