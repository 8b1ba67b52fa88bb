import type { ReactNode } from 'react'
import { AGENT_NAMES, type Agent } from '../../shared/agents.ts'
import colours from './agent-pill.module.css'
import styles from './pill.module.css'

/** An agent's name, in the colour that it has everywhere. */
export function AgentPill({ agent }: { readonly agent: Agent }): ReactNode {
  return (
    <span className={`${styles.pill} ${colours.agent}`} data-agent={agent}>
      {AGENT_NAMES[agent]}
    </span>
  )
}
