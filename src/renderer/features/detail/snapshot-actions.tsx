import { Copy, Download, Eraser, Pin, PinOff, Trash2 } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { counted } from '../../../shared/format.ts'
import type { Metadata } from '../../../shared/snapshots.ts'
import { call } from '../../service/bridge.ts'
import { refreshQueries } from '../../service/use-query.ts'
import { Button, IconButton } from '../../ui/button.tsx'
import { ConfirmDialog } from '../../ui/confirm-dialog.tsx'
import { MoreMenu } from '../../ui/menus.tsx'
import { Muted, Sentence } from '../../ui/text.tsx'
import { attempt, showToast } from '../../ui/toasts.tsx'
import { Checkbox } from '../../ui/toggles.tsx'
import { folderName } from '../../ui/visible.ts'
import { useDir } from '../projects/project-scope.tsx'
import { openRestore } from '../restore/restore-store.ts'
import { NOW, selectSnapshot } from '../timeline/timeline-store.ts'
import styles from './detail.module.css'

interface DialogProps {
  readonly snapshot: Metadata
  readonly onClose: () => void
}

export function SnapshotActions({ snapshot }: { readonly snapshot: Metadata }): ReactNode {
  const dir = useDir()
  const { id, pinned } = snapshot
  const [dialog, setDialog] = useState<'export' | 'delete' | null>(null)
  const close = (): void => setDialog(null)

  const revert = {
    label: 'Revert these changes…',
    icon: Eraser,
    run: () => openRestore({ dir, request: { action: 'revert', id } }),
  }

  async function togglePin(): Promise<void> {
    const changed = await call('checkpoints.pin', { dir, id, pinned: !pinned })
    await refreshQueries()
    if (changed.id !== id) selectSnapshot(changed.id)
  }

  async function copyId(): Promise<void> {
    await call('desktop.copy', { text: id })
    showToast({ tone: 'success', title: `Copied \`${id}\`` })
  }

  return (
    <div className={styles.actions}>
      <IconButton
        label={pinned ? 'Unpin' : 'Pin, to keep it for good'}
        icon={pinned ? PinOff : Pin}
        onPress={() => attempt(togglePin())}
      />
      <MoreMenu
        label="More actions"
        actions={[
          ...(snapshot.trigger === 'baseline' ? [] : [revert]),
          { label: 'Export…', icon: Download, run: () => setDialog('export') },
          { label: 'Copy id', icon: Copy, run: () => attempt(copyId()) },
          { label: 'Delete…', icon: Trash2, danger: true, run: () => setDialog('delete') },
        ]}
      />
      <Button variant="primary" onPress={() => openRestore({ dir, request: { action: 'restore', id } })}>
        Restore…
      </Button>
      {dialog === 'export' && <ExportDialog snapshot={snapshot} onClose={close} />}
      {dialog === 'delete' && <DeleteDialog snapshot={snapshot} onClose={close} />}
    </div>
  )
}

function ExportDialog({ snapshot: { id, reason }, onClose }: DialogProps): ReactNode {
  const dir = useDir()
  const [changed, setChanged] = useState(false)
  const [ignored, setIgnored] = useState(false)

  async function save(): Promise<void> {
    const target = await call('desktop.pickSaveFile', { title: 'Export', name: `${folderName(dir)}-${id}.tar.gz` })
    if (target === null) return
    const { file, files } = await call('checkpoints.export', {
      dir,
      id,
      file: target,
      changed,
      include_ignored: ignored,
    })
    const run = (): void => attempt(call('desktop.reveal', { path: file }))
    showToast({
      tone: 'success',
      title: `Exported ${counted(files, 'file')}`,
      body: folderName(file),
      action: { label: 'Show', run },
    })
  }

  return (
    <ConfirmDialog
      title="Export as a .tar.gz"
      subtitle={<Sentence text={reason} />}
      confirmLabel="Export…"
      onConfirm={save}
      onClose={onClose}
    >
      <Checkbox isSelected={changed} onChange={setChanged}>
        Only the files that changed
      </Checkbox>
      <Checkbox isSelected={ignored} onChange={setIgnored}>
        Include files that git ignores
      </Checkbox>
      <Muted>
        Ignored files, such as <code>.env</code>, often hold secrets.
      </Muted>
    </ConfirmDialog>
  )
}

function DeleteDialog({ snapshot: { id, kind, reason }, onClose }: DialogProps): ReactNode {
  const dir = useDir()

  async function remove(): Promise<void> {
    await call('checkpoints.delete', { dir, id })
    selectSnapshot(NOW)
    await refreshQueries()
  }

  return (
    <ConfirmDialog
      title={`Delete this ${kind}?`}
      subtitle={<Sentence text={reason} />}
      variant="danger"
      confirmLabel="Delete"
      onConfirm={remove}
      onClose={onClose}
    >
      <p>You will no longer be able to go back to it. Your files and the other checkpoints stay as they are.</p>
    </ConfirmDialog>
  )
}
