import { useId, type ReactNode } from 'react'
import { ErrorBanner } from '../../ui/banner.tsx'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Muted } from '../../ui/text.tsx'
import { attempt } from '../../ui/toasts.tsx'
import { ReportView } from './report-view.tsx'
import { RollbackForm } from './rollback-form.tsx'
import { backToForm, closeRollback, reviewRestore, useRollback, type Rollback } from './rollback-store.ts'
import { SearchProgress } from './search-progress.tsx'

export function RollbackDialog(): ReactNode {
  const rollback = useRollback((state) => state.rollback)
  const formId = useId()
  if (!rollback) return null
  const { step, error } = rollback
  return (
    <Dialog
      title="Roll back"
      subtitle="Find the smallest restore that mends a failure, and keep the rest of the work."
      size="large"
      // A stray click must not throw away minutes of searching.
      onClose={step.name === 'searching' ? () => undefined : closeRollback}
      footer={<Footer rollback={rollback} formId={formId} />}
    >
      {step.name === 'form' && <RollbackForm id={formId} rollback={rollback} />}
      {step.name === 'searching' && <SearchProgress progress={step.progress} />}
      {step.name === 'report' && <ReportView report={step.report} isStale={step.isStale} />}
      {error && <ErrorBanner error={error} />}
    </Dialog>
  )
}

function Footer({ rollback, formId }: { readonly rollback: Rollback; readonly formId: string }): ReactNode {
  const { step, log, verify } = rollback
  if (step.name === 'searching') {
    return (
      <>
        <Muted>Your files are not touched.</Muted>
        <Button onPress={backToForm}>Cancel</Button>
      </>
    )
  }
  if (step.name === 'form') {
    return (
      <>
        <Muted>Nothing changes until you confirm a restore.</Muted>
        <Button onPress={closeRollback}>Close</Button>
        <Button variant="primary" type="submit" form={formId} isDisabled={(log + verify).trim() === ''}>
          Find a rollback
        </Button>
      </>
    )
  }
  const { recommendation } = step.report
  return (
    <>
      <span>
        <Button variant="quiet" onPress={backToForm}>
          Back
        </Button>
      </span>
      <Button onPress={closeRollback}>Close</Button>
      {recommendation && (
        <Button variant="primary" onPress={() => attempt(reviewRestore(recommendation))}>
          Review restore…
        </Button>
      )}
    </>
  )
}
