import { ancestorPaths, baseName, childPath, parentPath } from '../../base/files/paths.ts'
import { asFolder, EMPTY_FOLDER, entryAt, readFolder, writeFolder } from '../../content/store/folder.ts'
import type { Entry, FileEntry, Folder, FolderEntry, TreeRef } from '../../content/store/folder.ts'
import type { DraftObjects } from './edit-tree.ts'

/** The files before and after the work that changed a path. Only files have authors, so these tell about folders. */
export type TreesAround = (path: string) => {
  readonly before?: TreeRef | undefined
  readonly after?: TreeRef | undefined
}

/** Puts files into a tree, or takes them out. `blocked` are the paths that a file or a folder is in the way of. */
export function placeFiles(
  objects: DraftObjects,
  tree: TreeRef,
  files: ReadonlyMap<string, FileEntry | null>,
  around: TreesAround,
): { readonly tree: TreeRef; readonly blocked: ReadonlyMap<string, string> } {
  const blocked = new Map<string, string>()
  const filesBelow = new Map<string, string[]>()
  const namesIn = new Map<string, Set<string>>()
  for (const path of files.keys()) {
    for (const part of [path, ...ancestorPaths(path)]) {
      const folder = parentPath(part)
      namesIn.set(folder, (namesIn.get(folder) ?? new Set<string>()).add(baseName(part)))
      if (filesBelow.get(folder)?.push(path) === undefined) filesBelow.set(folder, [path])
    }
  }
  const folderIn = (ref: TreeRef | undefined, path: string): FolderEntry | null =>
    ref ? asFolder(entryAt(objects, ref, path)) : null

  /** Whether a folder holds nothing but folders, and `known` has them all. */
  function isBare({ entries, leftOut }: Folder, at: string, known: TreeRef | undefined): boolean {
    const isBareFolder = ([name, entry]: [string, Entry]): boolean =>
      entry.type === 'folder' &&
      folderIn(known, childPath(at, name)) !== null &&
      isBare(readFolder(objects, entry.ref), childPath(at, name), known)
    return leftOut.size === 0 && entries.entries().every(isBareFolder)
  }

  function editFolder(at: string, { entries: old, leftOut }: Folder): Folder {
    const entries = new Map(old)
    for (const name of namesIn.get(at) ?? []) {
      const path = childPath(at, name)
      const have = entries.get(name)
      const planned = files.get(path)
      const file = planned === undefined && have?.type !== 'folder' ? have : planned
      const folder = namesIn.has(path) ? editSubfolder(path, asFolder(have)) : asFolder(have)
      if (planned && folder && !isBare(readFolder(objects, folder.ref), path, tree))
        blocked.set(path, 'A folder with later work in it is in its place')
      if (file && folder && !planned)
        for (const inner of filesBelow.get(path) ?? []) blocked.set(inner, 'A file is in the place of its folder')
      const entry = file ?? folder
      if (entry) entries.set(name, entry)
      else entries.delete(name)
    }
    return { entries, leftOut }
  }

  function editSubfolder(path: string, have: FolderEntry | null): FolderEntry | null {
    const below = filesBelow.get(path) ?? []
    if (have) {
      const content = editFolder(path, readFolder(objects, have.ref))
      const wasMade = (inner: string): boolean => {
        const { before, after } = around(inner)
        return isBare(content, path, after) && !folderIn(before, path)
      }
      const holdsFiles = content.entries.values().some(({ type }) => type !== 'folder')
      return !holdsFiles && below.some(wasMade) ? null : { ...have, ref: writeFolder(objects, content) }
    }
    const returning = below.find((inner) => files.get(inner))
    if (returning === undefined) return null
    const { before } = around(returning)
    const model = folderIn(before, path)
    const emptyFolders = [...(model ? readFolder(objects, model.ref) : EMPTY_FOLDER).entries].filter(
      ([name, entry]) =>
        entry.type === 'folder' && isBare(readFolder(objects, entry.ref), childPath(path, name), before),
    )
    const ref = writeFolder(objects, editFolder(path, { ...EMPTY_FOLDER, entries: new Map(emptyFolders) }))
    return { type: 'folder', mode: model?.mode ?? 0o755, ignored: model?.ignored ?? false, ref }
  }

  return { tree: writeFolder(objects, editFolder('', readFolder(objects, tree))), blocked }
}
