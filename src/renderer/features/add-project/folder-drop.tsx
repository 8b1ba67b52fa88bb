import { FolderPlus } from 'lucide-react'
import { useEffect, useState, type ReactNode } from 'react'
import { attempt } from '../../ui/toasts.tsx'
import { addProject } from './add-project-store.ts'
import styles from './add-project.module.css'

const carriesFiles = (event: DragEvent): boolean => event.dataTransfer?.types.includes('Files') ?? false

async function addEach(dirs: readonly string[]): Promise<void> {
  for (const dir of dirs) await addProject(dir)
}

/** Adds the folders that are dropped anywhere on the window. */
export function FolderDrop(): ReactNode {
  const [over, setOver] = useState(false)
  useEffect(() => {
    const listening = new AbortController()
    const on = (type: 'dragover' | 'dragleave' | 'drop', listener: (event: DragEvent) => void): void =>
      window.addEventListener(type, listener, { signal: listening.signal })
    on('dragover', (event) => {
      if (!carriesFiles(event)) return
      event.preventDefault()
      setOver(true)
    })
    on('dragleave', (event) => {
      if (!event.relatedTarget) setOver(false)
    })
    on('drop', (event) => {
      if (!carriesFiles(event)) return
      event.preventDefault()
      setOver(false)
      const dirs = [...(event.dataTransfer?.files ?? [])].map((file) => window.belay.pathOf(file))
      attempt(addEach(dirs.filter((dir) => dir !== '')))
    })
    return () => listening.abort()
  }, [])

  if (!over) return null
  return (
    <div className={styles.drop}>
      <FolderPlus />
      Drop the folder to protect it
    </div>
  )
}
