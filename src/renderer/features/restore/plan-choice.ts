import type { PathWithReason, RestorePlan, RestoreRequest } from '../../../shared/restore.ts'

export const GROUPS = ['bring_back', 'rewrite', 'delete'] as const
export type Group = (typeof GROUPS)[number]
type Lists = Pick<RestorePlan, Group>

/** Every path of a plan, or only those that the user left ticked. */
export type Choice = 'all' | ReadonlySet<string>

export function pathsOf(plan: Lists, groups: readonly Group[] = GROUPS): readonly string[] {
  return groups.flatMap((group) => plan[group])
}

export function chosenOf(paths: readonly string[], choice: Choice): readonly string[] {
  return choice === 'all' ? paths : paths.filter((path) => choice.has(path))
}

/** The paths to ask for. A folder stands for all that is in it, so one that holds an unticked path is left out. */
export function requestPaths(plan: Lists, choice: Choice): string[] {
  const all = pathsOf(plan)
  const unticked = choice === 'all' ? [] : all.filter((path) => !choice.has(path))
  return chosenOf(all, choice)
    .filter((path) => !path.endsWith('/') || !unticked.some((other) => other.startsWith(path)))
    .map((path) => path.replace(/\/$/, ''))
}

/** Whether `narrowed` does nothing but what the user saw, and left ticked, in `shown`. */
export function staysWithin(narrowed: Lists, shown: Lists, choice: Choice): boolean {
  return GROUPS.every((group) => {
    const agreed = new Set(chosenOf(shown[group], choice))
    const seen = new Set(shown[group])
    // Bringing back a file also makes the folders above it.
    return narrowed[group].every(
      (path) => agreed.has(path) || (group === 'bring_back' && path.endsWith('/') && !seen.has(path)),
    )
  })
}

/** Leaves out the shared files that were not ticked: keeping those is a choice, and no failure. */
export function withoutUntickedShared(
  kept: readonly PathWithReason[],
  plan: RestorePlan,
  request: RestoreRequest,
): readonly PathWithReason[] {
  if (request.action !== 'revert_turns') return kept
  const unticked = new Set(plan.revert?.shared).difference(
    new Set([...(request.include_shared ?? []), ...(request.paths ?? [])]),
  )
  return kept.filter(({ path }) => !unticked.has(path))
}
