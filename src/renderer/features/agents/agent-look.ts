import { Check, Clock, Plug, TriangleAlert, type LucideIcon } from 'lucide-react'
import type { ConnectionState } from '../../../shared/connections.ts'
import type { Tone } from '../../ui/tone.ts'

export const STATE_LOOKS: Readonly<Record<ConnectionState, { readonly tone: Tone; readonly icon: LucideIcon }>> = {
  not_connected: { tone: 'neutral', icon: Plug },
  waiting: { tone: 'info', icon: Clock },
  connected: { tone: 'success', icon: Check },
  broken: { tone: 'warning', icon: TriangleAlert },
}
