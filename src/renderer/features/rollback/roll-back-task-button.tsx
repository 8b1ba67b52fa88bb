import type { ReactNode } from 'react'
import type { TaskDetail } from '../../../shared/tasks.ts'

export function RollBackTaskButton(_props: { readonly task: TaskDetail }): ReactNode {
  return null
}
