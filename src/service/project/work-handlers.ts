import { requireCard } from '../../core/activity/tasks/cards.ts'
import { ownFileDiff, ownPatch } from '../../core/activity/turns/own-diff.ts'
import { findTurn } from '../../core/activity/turns/present.ts'
import { workOfCard, workOfTurns } from '../../core/activity/turns/work.ts'
import { projectPath } from '../../core/base/files/paths.ts'
import type { Project } from '../../core/content/project/project.ts'
import type { Work } from '../../core/history/restore/turn-selection.ts'
import type { PROJECT_METHODS } from '../../shared/api.ts'
import { BelayError } from '../../shared/errors.ts'
import type { Handlers } from '../../shared/methods.ts'
import type { ProjectContext } from './project-context.ts'

type Methods = Pick<typeof PROJECT_METHODS, 'turns.file' | 'turns.patch' | 'tasks.file' | 'tasks.patch'>

function requireWork(project: Project, id: string): Work {
  const work = workOfCard(project, requireCard(project, id))
  if (work) return work
  const hint = `\`belay task show ${id}\` gives the command that shows what changed while it ran.`
  throw new BelayError('not_found', `Belay does not know which changes are those of the task ${id}.`, hint)
}

/** The diffs of a turn's or a task's own changes. */
export const workHandlers: Handlers<Methods, ProjectContext> = {
  'turns.file': ({ id, path, step }, { project, root }) =>
    ownFileDiff(project, workOfTurns([findTurn(project, root, id)]), projectPath(path), step),
  'turns.patch': ({ id, binary = true }, { project, root }) =>
    ownPatch(project, workOfTurns([findTurn(project, root, id)]), binary),
  'tasks.file': ({ id, path }, { project }) => ownFileDiff(project, requireWork(project, id), projectPath(path)),
  'tasks.patch': ({ id, binary = true }, { project }) => ownPatch(project, requireWork(project, id), binary),
}
