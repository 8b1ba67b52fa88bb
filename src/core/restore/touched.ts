import type { Project } from '../project/project.ts'
import type { Snapshot } from '../store/snapshot.ts'

export const TOUCHED_ATTACHMENT = 'touched.json'

/** The paths that the restore behind a `pre_restore` checkpoint set out to change. */
export function touchedBy(project: Project, preRestore: Snapshot | undefined): readonly string[] {
  const oid = preRestore?.attachments[TOUCHED_ATTACHMENT]
  return oid ? (JSON.parse(project.store.objects.read(oid).body.toString()) as string[]) : []
}
