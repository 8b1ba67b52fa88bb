import type { DesktopEvent, WindowEvent } from '../../shared/desktop.ts'
import { pickProject } from '../features/add-project/add-project-store.ts'
import { resetDetail } from '../features/detail/detail-store.ts'
import {
  dropProject,
  loadProjects,
  putProject,
  selectedProject,
  selectedRoot,
  setCheckpointDialog,
  showScreen,
  showTab,
  useProjects,
} from '../features/projects/projects-store.ts'
import { openSnapshot, resetTimeline } from '../features/timeline/timeline-store.ts'
import { refreshQueries } from '../service/use-query.ts'
import { attempt, showToast } from '../ui/toasts.tsx'

function runCommand(command: Extract<DesktopEvent, { type: 'command' }>['command']): void {
  const hasProject = selectedProject(useProjects.getState()) !== undefined
  switch (command) {
    case 'add-project':
      return attempt(pickProject())
    case 'checkpoint-now':
      return hasProject ? setCheckpointDialog(true) : showScreen('add')
    case 'open-settings':
      return hasProject ? showTab('settings') : showScreen('preferences')
  }
}

function handle(event: WindowEvent): void {
  switch (event.type) {
    case 'project':
      return putProject(event.project)
    case 'project-removed':
      return dropProject(event.project_id)
    case 'data':
      if (event.project_id === selectedProject(useProjects.getState())?.id) void refreshQueries()
      return
    case 'notice': {
      const { title, body, root, snapshot_id } = event.notice
      const run = (): void => openSnapshot(event.project_id, root, snapshot_id)
      showToast({ tone: 'warning', title, body, action: { label: 'Show', run } })
      return
    }
    case 'open':
      return openSnapshot(event.project_id, event.root, event.snapshot_id)
    case 'command':
      return runCommand(event.command)
  }
}

/** Feeds the stores from the service and the desktop. Returns the function that disconnects them. */
export function connectWindow(): () => void {
  const stopEvents = window.belay.subscribe(handle)
  const stopResetting = useProjects.subscribe((state, before) => {
    if (selectedRoot(state) === selectedRoot(before)) return
    resetTimeline()
    resetDetail()
  })
  // A paused project sends no news of edits, so look again when the user comes back from making them.
  const refresh = (): void => void refreshQueries()
  window.addEventListener('focus', refresh)
  void loadProjects()
  return () => {
    stopEvents()
    stopResetting()
    window.removeEventListener('focus', refresh)
  }
}
