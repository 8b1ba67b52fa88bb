import { chmodSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { listNames, osPath } from '../../files/names.ts'
import { lstatOrNull } from '../../files/paths.ts'

function makeWritable(path: string): void {
  if (!lstatOrNull(path)?.isDirectory()) return
  chmodSync(osPath(path), 0o700)
  for (const name of listNames(path)) makeWritable(`${path}/${name}`)
}

/** Follows no link. Read-only folders, such as Go's module cache makes, go too. */
export async function removeAll(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(osPath(path), { recursive: true, force: true, maxRetries: 3 })
  await remove().catch(() => {
    makeWritable(path)
    return remove()
  })
}
