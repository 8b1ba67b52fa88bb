import type { Reply, Session } from '../session.ts'

export interface SmartOptions {
  readonly errorLog?: string
  readonly verify?: string
  readonly dryRun?: true
}

export function smartRollback(_session: Session, _options: SmartOptions): Promise<Reply> {
  return Promise.resolve({ json: null, text: [] })
}
