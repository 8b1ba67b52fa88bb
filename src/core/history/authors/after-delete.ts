import { countChange } from '../../content/diff/changes.ts'
import type { Project } from '../../content/project/project.ts'
import { sameFile } from '../../content/store/folder.ts'
import type { ObjectReader } from '../../content/store/objects.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import { changesBetween, type ChangeRecord } from '../../content/turns/changes.ts'

type NewChange = Omit<ChangeRecord, 'n'>

/**
 * Once the newest snapshot has been deleted, the next save finds its changes again. They have their authors already,
 * so only what has changed since then is new.
 */
export function withoutRecorded(
  project: Project,
  objects: ObjectReader,
  last: Snapshot,
  changes: NewChange[],
): NewChange[] {
  const { root_id, sequence } = last.record
  const earlier = changes.length > 0 ? changesBetween(project.turns, root_id, sequence) : []
  const recorded = new Map(earlier.map((change) => [change.path, change]))
  return changes.flatMap((change) => {
    const { path, after } = change
    const known = recorded.get(path)
    // A second change of the path in this save follows on from the first.
    recorded.delete(path)
    if (!known || sameFile(change.before, after)) return change
    if (sameFile(known.after, after)) return []
    const before = known.after
    const { added, removed, binary } = countChange(objects, project.lines, { path, before, after })
    return { ...change, before, added, removed, binary, erased: known.erased ?? [] }
  })
}
