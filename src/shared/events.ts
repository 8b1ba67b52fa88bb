import type { ProjectSummary } from './projects.ts'

/** News that is worth interrupting the user for. */
export interface Notice {
  readonly kind: 'lost_protection' | 'deletion'
  readonly title: string
  readonly body: string
  readonly root: string
  readonly snapshot_id: string | null
}

export type ServiceEvent =
  /** A project was added, or its state or progress moved. */
  | { readonly type: 'project'; readonly project: ProjectSummary }
  | { readonly type: 'project-removed'; readonly project_id: string }
  /** Its snapshots, settings, tasks or activity changed, so views should ask again. */
  | { readonly type: 'data'; readonly project_id: string }
  | { readonly type: 'notice'; readonly project_id: string; readonly notice: Notice }
