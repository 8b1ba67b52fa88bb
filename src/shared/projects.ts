import type { Attention } from './board.ts'
import type { PathWithReason } from './restore.ts'

export type ProjectState = 'starting' | 'protected' | 'paused' | 'needs_attention' | 'unprotected' | 'missing'

/** Which switch has stopped automatic saves: Pause, `enabled: false` or `DISABLE_CHECKPOINTS`. */
export type OffSwitch = 'pause' | 'settings' | 'environment'

export interface Problem {
  readonly kind:
    | 'save'
    | 'worker'
    | 'watcher'
    | 'settings'
    | 'approval'
    | 'interrupted_restore'
    | 'missing'
    | 'cleanup'
    | 'missed_save'
    | 'pipeline'
    | 'damage'
    | 'git_damage'
    | 'hooks'
    | 'data_folder'
  readonly message: string
  readonly hint: string
}

/** Long work under way. */
export interface Work {
  readonly label: string
  readonly done_files: number
  /** Null while the total is unknown. */
  readonly total_files: number | null
  /** Set while large files are being saved in the background. */
  readonly done_bytes?: number
  readonly total_bytes?: number
  readonly cancellable: boolean
}

/** The project's folder, or one of its linked git worktrees. */
export interface RootSummary {
  readonly path: string
  readonly branch: string | null
  readonly missing: boolean
  /** Set for a worktree that git no longer lists. `path` is then where a restore puts it. */
  readonly removed?: Removal
}

interface Removal {
  readonly at: string
  /** When its history is deleted, except for pins, milestones and what an open loss or a card needs. */
  readonly expires_at: string
  /** The worktree's old folder. If that path is now taken, the root's `path` is a free one beside it. */
  readonly from: string
}

export interface ProjectSummary {
  readonly id: string
  readonly name: string
  readonly path: string
  readonly state: ProjectState
  readonly off_switch: OffSwitch | null
  /** The project's own folder comes first, and removed worktrees last, newest first. */
  readonly roots: readonly RootSummary[]
  readonly last_saved_at: string | null
  readonly last_checkpoint_at: string | null
  readonly problems: readonly Problem[]
  /** The items on its board that need the user. */
  readonly attention: readonly Attention[]
  readonly work: Work | null
}

export interface AddedProject extends ProjectSummary {
  /** How the project's own config file differs from the defaults, a sentence each. */
  readonly settings_changes: readonly string[]
}

/** Where one root stands, as of its last save. */
export interface RootStatus extends RootSummary {
  readonly files_total: number
  readonly left_out_total: number
  readonly store_bytes: number
  readonly last_saved_at: string | null
  readonly last_checkpoint_at: string | null
  /** Progress towards the line trigger. */
  readonly lines_counted: number
  /** Progress towards the task trigger. */
  readonly tasks_counted: number
  readonly stage: string | null
  /** The checkpoint that `undo` would go back to. */
  readonly undo_id: string | null
  readonly interrupted_restore: boolean
}

export interface LeftOutPath extends PathWithReason {
  /** Whether `coverage.include` can bring it in. */
  readonly can_include: boolean
}

export interface Coverage {
  readonly protected: boolean
  readonly problems: readonly string[]
  readonly left_out: readonly LeftOutPath[]
  readonly store_bytes: number
  readonly files_total: number
}

export interface ActivityEntry {
  readonly id: number
  readonly timestamp: string
  readonly kind: 'checkpoint' | 'autosave' | 'restore' | 'settings' | 'cleanup' | 'protection'
  readonly level: 'info' | 'warning' | 'error'
  readonly message: string
  /** The cause, or the next step. */
  readonly detail: string | null
  readonly root: string | null
  readonly snapshot_id: string | null
}

const STATE_LABELS: Readonly<Record<ProjectState, string>> = {
  starting: 'Starting',
  protected: 'Protected',
  paused: 'Paused',
  needs_attention: 'Needs attention',
  unprotected: 'Not protected',
  missing: 'Folder missing',
}

const OFF_LABELS: Readonly<Record<OffSwitch, string>> = {
  pause: 'Paused',
  settings: 'Off in settings',
  environment: 'Off by environment',
}

/** A project's state in a word or two, for the window and the tray. */
export function stateLabel({ state, off_switch }: ProjectSummary): string {
  return state === 'paused' && off_switch ? OFF_LABELS[off_switch] : STATE_LABELS[state]
}
