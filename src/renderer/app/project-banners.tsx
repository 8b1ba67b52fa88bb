import { Pause } from 'lucide-react'
import type { ReactNode } from 'react'
import type { OffSwitch, Problem } from '../../shared/projects.ts'
import { AgentBanners } from '../features/agents/agent-banners.tsx'
import { OpenLossBanner } from '../features/detail/loss-banner.tsx'
import { GitHistoryBanner } from '../features/git-history/git-history-banner.tsx'
import { GoneWorktreeBanner } from '../features/projects/worktrees.tsx'
import { StoreCheckButton } from '../features/settings/store-check-button.tsx'
import { call } from '../service/bridge.ts'
import { useQuery } from '../service/use-query.ts'
import { openRestore, openRestoreOfNewest } from '../stores/open-restore.ts'
import { OFF_EXPLANATIONS } from '../stores/project-labels.ts'
import { useDir, useProject } from '../stores/project-scope.tsx'
import { cancelWork, putProject, showTab, useProjects } from '../stores/projects-store.ts'
import { Banner } from '../ui/banner.tsx'
import { Button } from '../ui/button.tsx'
import { WorkProgress } from '../ui/progress.tsx'
import { Sentence } from '../ui/text.tsx'
import { attempt } from '../ui/toasts.tsx'
import { LeftOutBanners } from './left-out-banner.tsx'
import styles from './project-banners.module.css'

const SERIOUS: ReadonlySet<Problem['kind']> = new Set([
  'save',
  'worker',
  'missing',
  'interrupted_restore',
  'damage',
  'data_folder',
])

/** A banner for each problem that leaves the project less than fully protected, with a button that fixes it. */
export function ProjectBanners(): ReactNode {
  const { problems, off_switch, work, path } = useProject()
  const tab = useProjects((state) => state.tab)
  // The settings page shows problems with the settings itself.
  const shown = problems
    .filter(({ kind }) => tab !== 'settings' || (kind !== 'settings' && kind !== 'approval'))
    // `AgentBanners` shows problems with hooks, with a button that reconnects.
    .filter(({ kind }) => kind !== 'hooks' && kind !== 'left_out')
    .toSorted((a, b) => Number(SERIOUS.has(b.kind)) - Number(SERIOUS.has(a.kind)))
  return (
    <>
      <div className={styles.banners}>
        {shown.map(({ kind, message, hint }) => (
          <Banner
            key={`${kind} ${message}`}
            tone={SERIOUS.has(kind) ? 'danger' : 'warning'}
            title={<Sentence text={kind === 'settings' ? withinProject(message, path) : message} />}
            actions={<ProblemActions kind={kind} />}
          >
            <Sentence text={hint} />
          </Banner>
        ))}
        <GoneWorktreeBanner projectPath={path} />
        <OpenLossBanner />
        {off_switch && <OffBanner offSwitch={off_switch} />}
        <LeftOutBanners problems={problems} />
        <AgentBanners />
        <GitHistoryBanner />
      </div>
      {/* The header shows the progress of background saving. */}
      {work && work.total_bytes === undefined && (
        <div className={styles.work}>
          <WorkProgress work={work} onCancel={() => cancelWork(path)} />
        </div>
      )}
    </>
  )
}

/** Shortens a message that starts with the whole path of one of the project's files. */
function withinProject(message: string, path: string): string {
  return message.startsWith(path) && /[\\/]/.test(message.charAt(path.length))
    ? message.slice(path.length + 1)
    : message
}

async function locate(dir: string): Promise<void> {
  const to = await call('desktop.pickFolder', { title: 'Where is the project now?' })
  if (to !== null) putProject(await call('projects.relocate', { dir, to }))
}

function ProblemActions({ kind }: { readonly kind: Problem['kind'] }): ReactNode {
  const { roots, path } = useProject()
  switch (kind) {
    case 'missing':
      return (
        <>
          <Button onPress={() => attempt(locate(path))}>It has moved…</Button>
          <Button variant="primary" onPress={() => attempt(openRestoreOfNewest(path))}>
            Restore the folder…
          </Button>
        </>
      )
    case 'damage':
      return <StoreCheckButton label="Check again" />
    case 'interrupted_restore':
      return roots.map((root) => <InterruptedRestoreActions key={root.path} dir={root.path} />)
    case 'settings':
    case 'approval':
    case 'left_out':
    case 'no_room':
      return <Button onPress={() => showTab('settings')}>Review settings</Button>
    case 'hooks':
    case 'data_folder':
    case 'save':
    case 'missed_save':
    case 'git_damage':
    case 'worker':
    case 'watcher':
    case 'cleanup':
    case 'pipeline':
      return <Button onPress={() => showTab('activity')}>See activity</Button>
  }
}

function InterruptedRestoreActions({ dir }: { readonly dir: string }): ReactNode {
  if (!useQuery('root.status', { dir }).value?.interrupted_restore) return null
  return (
    <>
      <Button onPress={() => openRestore({ dir, request: { action: 'undo' } })}>Undo…</Button>
      <Button variant="primary" onPress={() => openRestore({ dir, request: { action: 'finish' } })}>
        Finish…
      </Button>
    </>
  )
}

function OffBanner({ offSwitch }: { readonly offSwitch: OffSwitch }): ReactNode {
  const dir = useDir()
  const actions: Record<OffSwitch, ReactNode> = {
    pause: <Button onPress={() => attempt(call('project.pause', { dir, paused: false }))}>Resume</Button>,
    settings: (
      <Button onPress={() => attempt(call('settings.set', { dir, key: 'enabled', value: true }))}>Turn on</Button>
    ),
    environment: null,
  }
  return (
    <Banner
      tone="info"
      icon={Pause}
      title={`Automatic saves are ${offSwitch === 'pause' ? 'paused' : 'off'}.`}
      actions={actions[offSwitch]}
    >
      <Sentence text={OFF_EXPLANATIONS[offSwitch]} />
    </Banner>
  )
}
