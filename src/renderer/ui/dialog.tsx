import type { ReactNode } from 'react'
import { Dialog as AriaDialog, Heading, Modal, ModalOverlay } from 'react-aria-components'
import styles from './dialog.module.css'

interface DialogProps {
  readonly title: ReactNode
  readonly subtitle?: ReactNode
  readonly size?: 'small' | 'large' | 'wide'
  readonly role?: 'dialog' | 'alertdialog'
  readonly onClose: () => void
  readonly footer: ReactNode
  readonly children: ReactNode
}

/** Open for as long as it is rendered. */
export function Dialog({
  title,
  subtitle,
  size = 'small',
  role = 'dialog',
  onClose,
  footer,
  children,
}: DialogProps): ReactNode {
  return (
    <ModalOverlay className={styles.overlay} isOpen isDismissable onOpenChange={onClose}>
      <Modal className={styles.modal} data-size={size}>
        <AriaDialog className={styles.dialog} role={role}>
          <div className={styles.header}>
            <Heading slot="title">{title}</Heading>
            {subtitle && <div className={styles.subtitle}>{subtitle}</div>}
          </div>
          <div className={styles.body}>{children}</div>
          <div className={styles.footer}>{footer}</div>
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  )
}
