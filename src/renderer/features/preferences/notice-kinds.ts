import type { NoticeKind } from '../../../shared/events.ts'

export const KIND_WORDS: Readonly<Record<NoticeKind, { readonly label: string; readonly description: string }>> = {
  deletion: { label: 'Deleted files', description: 'Files were lost that git cannot bring back.' },
  lost_protection: { label: 'Lost protection', description: 'A project, or a part of it, is no longer being saved.' },
  stall: { label: 'Stalled tasks', description: 'A task has been silent for much longer than similar ones took.' },
  question: { label: 'Quiet tasks', description: 'A task is silent, and there are none to compare it with yet.' },
  failure: { label: 'Failed tasks', description: 'A task failed, or did not pass its verify command.' },
  needs_input: { label: 'Input needed', description: 'An agent is waiting for your answer or permission.' },
  context: { label: 'Context nearly full', description: 'An agent is close to the point where it compacts.' },
}

export function withMuted(kinds: readonly NoticeKind[], kind: NoticeKind, muted: boolean): NoticeKind[] {
  const others = kinds.filter((other) => other !== kind)
  return muted ? [...others, kind] : others
}
