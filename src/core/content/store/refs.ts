import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { replaceFile } from '../../base/files/durable.ts'
import { unlessGone } from '../../base/files/paths.ts'
import { readPackedRefs } from '../../base/git/repository.ts'
import type { Oid } from './objects.ts'

const REF_FOLDERS = ['refs/tags', 'refs/autosaves']

const readText = (file: string): string | null => unlessGone(() => readFileSync(file, 'utf8'))

/** The refs of all snapshots. Other refs are the user's own. */
export function readSnapshotRefs(gitFolder: string): Map<string, Oid> {
  const refs = readPackedRefs(gitFolder)
  for (const folder of REF_FOLDERS) {
    for (const name of unlessGone(() => readdirSync(join(gitFolder, folder))) ?? []) {
      if (!isSnapshotRef(`${folder}/${name}`)) continue
      const oid = readText(join(gitFolder, folder, name))
      if (oid !== null) refs.set(`${folder}/${name}`, oid.trim())
    }
  }
  return new Map([...refs].filter(([name]) => isSnapshotRef(name)))
}

export function readRef(gitFolder: string, name: string): Oid | undefined {
  return readText(join(gitFolder, name))?.trim() ?? readPackedRefs(gitFolder).get(name)
}

function isSnapshotRef(name: string): boolean {
  return /^refs\/(tags\/checkpoint|autosaves\/autosave)_\d{8}_\d{6}(-\d+)?$/.test(name)
}

export function writeRef(gitFolder: string, name: string, oid: Oid): void {
  const file = join(gitFolder, name)
  mkdirSync(dirname(file), { recursive: true })
  // Git would take a temporary file under `refs` for a broken ref.
  replaceFile(file, `${oid}\n`, { scratchFolder: gitFolder })
}

export function deleteRefs(gitFolder: string, names: readonly string[]): void {
  if (names.length === 0) return
  const packed = readPackedRefs(gitFolder)
  // Delete the packed ref first, or a crash would expose its older value.
  if (names.filter((name) => packed.delete(name)).length > 0) {
    replaceFile(join(gitFolder, 'packed-refs'), Array.from(packed, ([name, oid]) => `${oid} ${name}\n`).join(''))
  }
  for (const name of names) rmSync(join(gitFolder, name), { force: true })
}
