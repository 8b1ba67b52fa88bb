import type { ReactNode } from 'react'
import type { Author } from '../../../shared/turns.ts'
import { AgentPill } from '../../ui/agent-pill.tsx'
import { Muted } from '../../ui/text.tsx'

const NAMES: Readonly<Record<Author['kind'], string>> = {
  agent: 'An agent',
  shared: 'Several at once',
  outside: 'Outside any agent',
  earlier: 'Before Belay’s history',
  belay: 'Restored by Belay',
}

export function AuthorLabel({ author: { kind, agent } }: { readonly author: Author }): ReactNode {
  return kind === 'agent' && agent ? <AgentPill agent={agent} /> : <Muted>{NAMES[kind]}</Muted>
}
