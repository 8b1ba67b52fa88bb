import type { TurnDamage } from '../../../shared/doctor.ts'
import type { Problem } from '../../../shared/projects.ts'
import type { Pacer } from '../../base/pacer.ts'
import type { Project } from '../../content/project/project.ts'
import type { Oid } from '../../content/store/objects.ts'
import { markErased, strongest, type ChangeRecord } from '../../content/turns/changes.ts'
import { turnByNumber } from '../../content/turns/turns.ts'
import { contentOfChange, heldChanges, isTurnsOwn } from '../authors/turn-content.ts'

const MOST_PATHS = 20

/** Reads `turns.db` back, and looks for its turns' content. Null if all is whole, or `forgets` has given up on it. */
export async function checkTurns(project: Project, pacer: Pacer, forgets: boolean): Promise<TurnDamage | null> {
  const { turns } = project
  const { objects } = project.store
  turns.check()
  if (forgets) turns.discardDamaged()
  const problem = turns.problem()
  if (problem !== null) return { message: problem.message, turns: [] }

  const lacking: [ChangeRecord, Oid[]][] = []
  for await (const [change] of turns.exists ? heldChanges(project, pacer) : []) {
    const gone = contentOfChange(change).filter(
      (oid) => !objects.has(oid) && !objects.hasLoose(oid) && !objects.wholeBlobs.has(oid),
    )
    if (gone.length > 0 && isTurnsOwn(change)) lacking.push([change, gone])
  }
  for (const [change, gone] of forgets ? lacking : []) markErased(turns, change, gone)
  if (forgets || lacking.length === 0) return null
  const byTurn = Map.groupBy(lacking, ([{ turn, candidates }]) => turn ?? strongest(candidates)[0]?.turn ?? 0)
  const damaged = Array.from(byTurn, ([n, changes]) => ({
    id: turnByNumber(turns, n)?.id ?? 'An earlier turn',
    paths: [...new Set(changes.map(([{ path }]) => path))].slice(0, MOST_PATHS),
  }))
  return { message: 'Some of what prompts changed cannot be read back, so it cannot be undone.', turns: damaged }
}

export function turnsProblem(project: Project): Problem | null {
  const problem = project.turns.problem()
  return problem && { kind: 'cleanup', message: problem.message, hint: problem.hint }
}
