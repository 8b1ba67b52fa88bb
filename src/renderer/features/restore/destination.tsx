import type { ReactNode } from 'react'
import { call } from '../../service/bridge.ts'
import { Button } from '../../ui/button.tsx'
import { FilePath } from '../../ui/text.tsx'
import { attempt } from '../../ui/toasts.tsx'
import { Segmented } from '../../ui/toggles.tsx'
import { folderName } from '../../ui/visible.ts'
import { setDestination } from './restore-store.ts'
import styles from './restore.module.css'

const PLACES = [
  { value: 'project', label: 'In place' },
  { value: 'copy', label: 'Into a new folder' },
] as const

/** Such as `-restored-20300109-143107`, in local time. */
function suffix(): string {
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000)
  return `-restored-${local.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}`
}

interface DestinationProps {
  readonly dir: string
  readonly to: string | undefined
  readonly isDisabled: boolean
}

export function Destination({ dir, to, isDisabled }: DestinationProps): ReactNode {
  async function pickParent(): Promise<void> {
    const parent = await call('desktop.pickFolder', { title: 'Choose where to make the new folder' })
    if (parent === null) return
    const separator = parent.startsWith('/') ? '/' : '\\'
    setDestination(`${parent}${parent.endsWith(separator) ? '' : separator}${folderName(dir)}${suffix()}`)
  }

  return (
    <div className={styles.destination} inert={isDisabled}>
      <Segmented
        label="Where to restore"
        options={PLACES}
        value={to === undefined ? 'project' : 'copy'}
        onChange={(place) => setDestination(place === 'project' ? undefined : (to ?? `${dir}${suffix()}`))}
      />
      <code>
        <FilePath path={to ?? dir} />
      </code>
      {to !== undefined && (
        <Button size="small" onPress={() => attempt(pickParent())}>
          Change…
        </Button>
      )}
    </div>
  )
}
