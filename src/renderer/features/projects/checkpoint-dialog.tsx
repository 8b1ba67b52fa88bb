import { useId, useState, type ReactNode } from 'react'
import { call } from '../../service/bridge.ts'
import { refreshQueries } from '../../service/use-query.ts'
import { ErrorBanner } from '../../ui/banner.tsx'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { TextField } from '../../ui/fields.tsx'
import { useAction } from '../../ui/use-action.ts'
import { openSnapshot } from '../timeline/timeline-store.ts'
import { useDir, useProject } from './project-scope.tsx'
import { setCheckpointDialog, useProjects } from './projects-store.ts'

const close = (): void => setCheckpointDialog(false)

export function CheckpointDialog(): ReactNode {
  const dir = useDir()
  const project = useProject()
  const formId = useId()
  const [text, setText] = useState('')
  const save = useAction(async () => {
    const description = text.trim()
    const { id } = await call('checkpoints.create', description ? { dir, description } : { dir })
    await refreshQueries()
    if (!useProjects.getState().checkpointDialog) return
    close()
    openSnapshot(project.id, dir, id)
  })
  return (
    <Dialog
      title="Checkpoint now"
      onClose={close}
      footer={
        <>
          <Button onPress={close}>{save.pending ? 'Close' : 'Cancel'}</Button>
          <Button variant="primary" type="submit" form={formId} isPending={save.pending}>
            Save checkpoint
          </Button>
        </>
      }
    >
      <form
        id={formId}
        onSubmit={(event) => {
          event.preventDefault()
          save.run()
        }}
      >
        <TextField
          label="Description (optional)"
          placeholder="Before the big refactoring"
          description="A checkpoint with a description is pinned, so Belay keeps it."
          value={text}
          onChange={setText}
          maxLength={10_000}
          // oxlint-disable-next-line jsx-a11y/no-autofocus -- a dialog's only field
          autoFocus
        />
      </form>
      {save.error && <ErrorBanner error={save.error} />}
    </Dialog>
  )
}
