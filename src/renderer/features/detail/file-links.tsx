import { FileClock, UserPen, type LucideIcon } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { Button, IconButton } from '../../ui/button.tsx'
import { BlameDialog } from './blame-dialog.tsx'
import { FileHistoryDialog } from './file-history-dialog.tsx'
import styles from './file-history.module.css'

/** The buttons that lead from a file to its authors and its versions. */
export function FileLinks({ path, hasLines }: { readonly path: string; readonly hasLines: boolean }): ReactNode {
  // The dialog keeps its file even if a running agent changes which one is on show.
  const [open, setOpen] = useState<{ readonly view: 'blame' | 'history'; readonly path: string } | null>(null)
  const close = (): void => setOpen(null)
  return (
    <>
      {hasLines && <Link label="Who wrote each line" icon={UserPen} onPress={() => setOpen({ view: 'blame', path })} />}
      <Link label="File history" icon={FileClock} onPress={() => setOpen({ view: 'history', path })} />
      {open?.view === 'blame' && <BlameDialog path={open.path} onClose={close} />}
      {open?.view === 'history' && <FileHistoryDialog path={open.path} onClose={close} />}
    </>
  )
}

interface LinkProps {
  readonly label: string
  readonly icon: LucideIcon
  readonly onPress: () => void
}

/** Words where the pane has room for them, and otherwise an icon. */
function Link({ label, icon, onPress }: LinkProps): ReactNode {
  return (
    <span className={styles.link}>
      <Button size="small" onPress={onPress}>
        {label}
      </Button>
      <IconButton label={label} size="small" icon={icon} onPress={onPress} />
    </span>
  )
}
