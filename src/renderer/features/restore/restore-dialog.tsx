import { CircleCheck } from 'lucide-react'
import type { ReactNode } from 'react'
import { counted } from '../../../shared/format.ts'
import type { RestorePlan, RestoreRequest } from '../../../shared/restore.ts'
import { Banner, ErrorBanner } from '../../ui/banner.tsx'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { EmptyState, LoadingState } from '../../ui/states.tsx'
import { Muted, Sentence } from '../../ui/text.tsx'
import { formatMoment } from '../../ui/time-format.ts'
import { Time } from '../../ui/time.tsx'
import { useProjects } from '../projects/projects-store.ts'
import { unreportedWork, WorkProgress } from '../projects/work-progress.tsx'
import { Destination } from './destination.tsx'
import { chosenOf, GROUPS, pathsOf } from './plan-choice.ts'
import { ChangeGroup, UnchangedGroup } from './plan-groups.tsx'
import { closeRestore, confirmRestore, planAgain, useRestore, type Restore } from './restore-store.ts'
import styles from './restore.module.css'

const TITLES: Readonly<Record<RestoreRequest['action'], string>> = {
  restore: 'Restore',
  undo: 'Undo the last restore',
  finish: 'Finish the restore',
}

export function RestoreDialog(): ReactNode {
  const restore = useRestore((state) => state.restore)
  if (!restore) return null
  const { dir, request, plan, step, error } = restore
  return (
    <Dialog
      size="large"
      title={TITLES[request.action]}
      subtitle={plan ? <Target target={plan.target} /> : '\u00a0'}
      onClose={closeRestore}
      footer={step === 'applying' ? <Applying dir={dir} /> : <Buttons restore={restore} />}
    >
      {request.action === 'restore' && <Destination dir={dir} to={request.to} isDisabled={step === 'applying'} />}
      {error && <ErrorBanner error={error} actions={<Button onPress={planAgain}>Check again</Button>} />}
      {restore.changed && (
        <Banner tone="warning" title="The plan has changed, so nothing was restored yet.">
          This is what would happen now. Check it, then confirm again.
        </Banner>
      )}
      {plan ? (
        <Plan restore={restore} plan={plan} />
      ) : (
        !error && <LoadingState label="Working out what would change…" />
      )}
    </Dialog>
  )
}

function Target({ target }: Pick<RestorePlan, 'target'>): ReactNode {
  return (
    <>
      Back to <Time at={target.timestamp} format={formatMoment} /> ·{' '}
      <span className={styles.target}>
        <Sentence text={target.reason} />
      </span>
    </>
  )
}

function Plan({ restore, plan }: { readonly restore: Restore; readonly plan: RestorePlan }): ReactNode {
  const { choice, request, step } = restore
  return (
    <div className={styles.plan} inert={step !== 'review'}>
      {plan.warnings.map((warning) => (
        <Banner key={warning} tone="warning" title={<Sentence text={warning} />} />
      ))}
      {pathsOf(plan).length === 0 && (
        <EmptyState icon={CircleCheck} title="Nothing to restore">
          {plan.kept.length > 0 ? 'What differs cannot be changed.' : 'The files already match this snapshot.'}
        </EmptyState>
      )}
      {GROUPS.map((group) => (
        <ChangeGroup
          key={group}
          group={group}
          paths={plan[group]}
          choice={choice}
          choosable={request.action === 'restore'}
        />
      ))}
      <UnchangedGroup title="Kept" note="ought to change, but cannot safely" paths={plan.kept} />
      <UnchangedGroup title="Preserved" note="differs, and stays as it is by design" paths={plan.preserved} />
    </div>
  )
}

function Buttons({ restore: { plan, choice, request, step } }: { readonly restore: Restore }): ReactNode {
  const chosen = plan ? chosenOf(pathsOf(plan), choice) : []
  const elsewhere = request.action === 'restore' && request.to !== undefined
  const noun = chosen.some((path) => path.endsWith('/')) ? 'item' : 'file'
  const label =
    request.action === 'restore' && chosen.length > 0
      ? `Restore ${counted(chosen.length, noun)}`
      : TITLES[request.action]
  return (
    <>
      <Muted>
        {elsewhere ? 'The project itself is left alone.' : 'Your files are saved first, so you can undo this.'}
      </Muted>
      <Button onPress={closeRestore}>Cancel</Button>
      <Button
        variant="primary"
        // An interrupted restore must be closed off even if it has nothing left to write.
        isDisabled={step !== 'review' || !plan || (request.action === 'restore' && chosen.length === 0)}
        onPress={() => void confirmRestore()}
      >
        {label}
      </Button>
    </>
  )
}

function Applying({ dir }: { readonly dir: string }): ReactNode {
  const work = useProjects((state) => state.projects?.find(({ roots }) => roots.some(({ path }) => path === dir))?.work)
  return <WorkProgress work={work ?? unreportedWork('Restoring')} dir={dir} />
}
