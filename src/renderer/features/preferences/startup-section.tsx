import type { ReactNode } from 'react'
import { call } from '../../service/bridge.ts'
import { useQuery } from '../../service/use-query.ts'
import { Row, Section } from '../../ui/page.tsx'
import { attempt } from '../../ui/toasts.tsx'
import { Switch } from '../../ui/toggles.tsx'

export function StartupSection(): ReactNode {
  const { value: login, error, retry } = useQuery('desktop.startAtLogin', {})
  return (
    <Section
      title="In the background"
      description="Belay keeps watching after you close its window. To stop it, choose Quit in its menu or the tray."
    >
      <Row
        title="Start at login"
        description={
          error?.message ??
          login?.unavailable ??
          'Starts with no window, so your projects are protected from the outset.'
        }
        controls={
          login?.unavailable === null && (
            <Switch
              label="Start at login"
              isSelected={login.enabled}
              onChange={(enabled) => attempt(call('desktop.setStartAtLogin', { enabled }).then(retry))}
            />
          )
        }
      />
    </Section>
  )
}
