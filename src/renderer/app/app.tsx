import { GitBranch } from 'lucide-react'
import { useEffect, type ReactNode } from 'react'
import { AddProjectScreen } from '../features/add-project/add-project-screen.tsx'
import { FolderDrop } from '../features/add-project/folder-drop.tsx'
import { PreferencesPage } from '../features/preferences/preferences-page.tsx'
import { loadProjects, selectedProject, selectedRoot, useProjects } from '../features/projects/projects-store.ts'
import { Sidebar } from '../features/projects/sidebar.tsx'
import { RestoreDialog } from '../features/restore/restore-dialog.tsx'
import { RollbackDialog } from '../features/rollback/rollback-dialog.tsx'
import { useQuery } from '../service/use-query.ts'
import { Button } from '../ui/button.tsx'
import { ErrorBoundary } from '../ui/error-boundary.tsx'
import { EmptyState, Pending } from '../ui/states.tsx'
import { Sentence } from '../ui/text.tsx'
import { Toasts } from '../ui/toasts.tsx'
import { connectWindow } from './connect-window.ts'
import { ProjectView } from './project-view.tsx'
import styles from './app.module.css'

export function App(): ReactNode {
  useEffect(connectWindow, [])
  return (
    <div className={styles.app}>
      <ErrorBoundary>
        <Shell />
        <RollbackDialog />
        <RestoreDialog />
      </ErrorBoundary>
      <Toasts />
    </div>
  )
}

function Shell(): ReactNode {
  const info = useQuery('service.info', {})
  const count = useProjects((state) => state.projects?.length)
  const error = useProjects((state) => state.error)
  const retry = (): void => {
    info.retry()
    void loadProjects()
  }

  const gitProblem = info.value?.git_problem
  if (gitProblem || !info.value || count === undefined) {
    return (
      <main className={styles.main}>
        {gitProblem ? (
          <EmptyState
            icon={GitBranch}
            tone="danger"
            title={<Sentence text={gitProblem.message} />}
            action={<Button onPress={retry}>Check again</Button>}
          >
            <Sentence text={gitProblem.hint} /> Until then, nothing is being saved.
          </EmptyState>
        ) : (
          <Pending query={{ error: info.error ?? error, retry }} label="Starting Belay…" />
        )}
      </main>
    )
  }
  return (
    <>
      {count > 0 && <Sidebar />}
      <main className={styles.main}>
        <Screen />
      </main>
      <FolderDrop />
    </>
  )
}

function Screen(): ReactNode {
  const screen = useProjects((state) => state.screen)
  const project = useProjects(selectedProject)
  const dir = useProjects(selectedRoot)
  if (screen === 'preferences') return <PreferencesPage />
  if (screen === 'add' || !project || dir === undefined) return <AddProjectScreen />
  return <ProjectView key={dir} project={project} dir={dir} />
}
