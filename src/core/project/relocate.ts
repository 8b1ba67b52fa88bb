import { liveSessions, storeSession } from '../agents/sessions.ts'
import { archivedCards, boardCards, putCard } from '../tasks/cards.ts'
import type { Project } from './project.ts'

/** Brings along what names the project's old folder. Snapshots keep it, as the place where they were taken. */
export function settleAfterMove(project: Project, from: string): void {
  const root = project.path
  project.state.transaction(() => {
    for (const card of [...boardCards(project), ...archivedCards(project)])
      if (card.root === from) putCard(project, { ...card, root })
    for (const session of liveSessions(project, 0))
      if (session.root === from) storeSession(project, { ...session, root })
  })
  project.journal.record({ kind: 'protection', message: `Followed the project from ${from} to ${root}` })
}
