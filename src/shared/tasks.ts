export type TaskStatus = 'pending' | 'blocked' | 'in_progress' | 'stalled' | 'failed' | 'completed'

export interface Task {
  readonly id: string
  readonly title: string
  readonly status: TaskStatus
  readonly source: string
  readonly blocked_by: readonly string[]
  readonly note: string | null
}
