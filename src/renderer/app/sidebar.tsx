import { BellRing, Plus, Search, SlidersHorizontal } from 'lucide-react'
import type { ReactNode } from 'react'
import { Button } from 'react-aria-components'
import { counted } from '../../shared/format.ts'
import type { ProjectSummary } from '../../shared/projects.ts'
import { pickProject } from '../features/add-project/add-project-store.ts'
import { shortcutOf } from '../features/palette/run-command.ts'
import { WorktreeList } from '../features/projects/worktrees.tsx'
import { openDialog } from '../stores/dialog-store.ts'
import { attentionLabel, projectStateStyle } from '../stores/project-labels.ts'
import { selectedProject, selectedRoot, selectProject, showScreen, useProjects } from '../stores/projects-store.ts'
import { Logo } from '../ui/logo.tsx'
import { Time } from '../ui/time.tsx'
import { attempt } from '../ui/toasts.tsx'
import { visible } from '../ui/visible.ts'
import styles from './sidebar.module.css'

export function Sidebar(): ReactNode {
  const projects = useProjects((state) => state.projects)
  const screen = useProjects((state) => state.screen)
  const selectedId = useProjects((state) => selectedProject(state)?.id)
  const root = useProjects(selectedRoot)
  const current = screen === 'project' ? root : undefined
  return (
    <nav className={styles.sidebar} aria-label="Projects">
      <div className={styles.brand}>
        <Logo size={26} />
        Belay
      </div>
      <div className={styles.heading}>Projects</div>
      <ul className={styles.projects}>
        {projects?.map((project) => (
          <li key={project.id} title={visible(project.path)}>
            <ProjectLink project={project} isCurrent={project.id === selectedId && project.path === current} />
            {project.id === selectedId && <WorktreeList project={project} current={current} />}
          </li>
        ))}
      </ul>
      <Button className={styles.link} onPress={() => attempt(pickProject())}>
        <Plus />
        Add project
      </Button>
      <div className={styles.footer}>
        <Button className={styles.link} onPress={() => openDialog({ kind: 'palette' })}>
          <Search />
          Commands
          <kbd className={styles.keys} aria-hidden>
            {shortcutOf('palette')}
          </kbd>
        </Button>
        <Button
          className={styles.link}
          aria-current={screen === 'preferences'}
          onPress={() => showScreen('preferences')}
        >
          <SlidersHorizontal />
          App settings
        </Button>
      </div>
    </nav>
  )
}

function ProjectLink({
  project,
  isCurrent,
}: {
  readonly project: ProjectSummary
  readonly isCurrent: boolean
}): ReactNode {
  const { label, tone, icon: Icon } = projectStateStyle(project)
  const attention = attentionLabel(project)
  return (
    <Button className={styles.project} aria-current={isCurrent} onPress={() => selectProject(project.id)}>
      <span className={styles.name}>{visible(project.name)}</span>
      <span className={styles.state} data-tone={tone}>
        <Icon />
        {project.state === 'protected' && project.agents_at_work ? (
          <span className={styles.saved}>{counted(project.agents_at_work, 'agent')} at work</span>
        ) : project.state === 'protected' && project.last_saved_at ? (
          <span className={styles.saved}>
            Saved <Time at={project.last_saved_at} />
          </span>
        ) : (
          label
        )}
      </span>
      {attention && (
        <span className={styles.state} data-tone="warning">
          <BellRing />
          {attention}
        </span>
      )}
    </Button>
  )
}
