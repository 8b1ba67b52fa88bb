import type { ReactNode } from 'react'
import { Tab, TabList, TabPanel, Tabs } from 'react-aria-components'
import { RecordView } from './record-view.tsx'
import styles from './recovery.module.css'

/** A chunk's checkpoint has a recovery record beside its changes. */
export function RecoveryTabs({ id, changes }: { readonly id: string; readonly changes: ReactNode }): ReactNode {
  return (
    <Tabs className={styles.tabs}>
      <TabList className={styles.tabList} aria-label="Parts of the checkpoint">
        <Tab id="changes">Changes</Tab>
        <Tab id="recovery">Recovery</Tab>
      </TabList>
      <TabPanel id="changes" className={styles.panel}>
        {changes}
      </TabPanel>
      <TabPanel id="recovery" className={styles.panel}>
        <RecordView id={id} />
      </TabPanel>
    </Tabs>
  )
}
