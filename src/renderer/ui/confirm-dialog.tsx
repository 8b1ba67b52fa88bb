import type { ReactNode } from 'react'
import { ErrorBanner } from './banner.tsx'
import { Button } from './button.tsx'
import { Dialog } from './dialog.tsx'
import { useAction } from './use-action.ts'

interface ConfirmDialogProps {
  readonly title: ReactNode
  readonly subtitle?: ReactNode
  readonly confirmLabel: string
  readonly variant?: 'primary' | 'danger'
  /** The dialog closes when this resolves, and shows the error when it rejects. */
  readonly onConfirm: () => Promise<void>
  readonly onClose: () => void
  readonly children: ReactNode
}

export function ConfirmDialog({
  confirmLabel,
  variant = 'primary',
  onConfirm,
  children,
  ...dialog
}: ConfirmDialogProps): ReactNode {
  const { run, pending, error } = useAction(async () => {
    await onConfirm()
    dialog.onClose()
  })
  return (
    <Dialog
      {...dialog}
      role={variant === 'danger' ? 'alertdialog' : 'dialog'}
      footer={
        <>
          <Button onPress={dialog.onClose}>Cancel</Button>
          <Button variant={variant} isPending={pending} onPress={run}>
            {confirmLabel}
          </Button>
        </>
      }
    >
      {children}
      {error && <ErrorBanner error={error} />}
    </Dialog>
  )
}
