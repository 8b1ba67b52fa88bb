import { fromBytes, toBytes } from '../files/names.ts'
import { damagedStore, type ObjectReader, type ObjectWriter, type Oid } from './objects.ts'

// Git's own encoding of trees and commits.
export const GIT_MODES = { file: '100644', executable: '100755', symlink: '120000', tree: '40000' } as const

export interface TreeItem {
  readonly mode: string
  readonly name: string
  readonly oid: Oid
}

export function writeTree(writer: ObjectWriter, items: readonly TreeItem[]): Oid {
  const sorted = items
    // Git sorts by bytes, as if a folder's name ended in a slash.
    .map((item) => ({ item, key: toBytes(item.mode === GIT_MODES.tree ? `${item.name}/` : item.name) }))
    .toSorted((a, b) => a.key.compare(b.key))
  const parts = sorted.flatMap(({ item }) => [toBytes(`${item.mode} ${item.name}\0`), Buffer.from(item.oid, 'hex')])
  return writer.add('tree', Buffer.concat(parts))
}

export function readTree(reader: ObjectReader, oid: Oid): TreeItem[] {
  const { type, body } = reader.read(oid)
  if (type !== 'tree') throw damagedStore(`object ${oid} is not a tree`)
  const items: TreeItem[] = []
  for (let at = 0; at < body.length;) {
    const space = body.indexOf(0x20, at)
    const end = body.indexOf(0, space)
    if (space < 0 || end < 0) throw damagedStore(`tree ${oid} is malformed`)
    items.push({
      mode: body.toString('latin1', at, space),
      name: fromBytes(body.subarray(space + 1, end)),
      oid: body.toString('hex', end + 1, end + 21),
    })
    at = end + 21
  }
  return items
}

export interface Commit {
  readonly tree: Oid
  readonly parent: Oid | null
}

export function writeCommit(writer: ObjectWriter, commit: Commit, message: string, timestamp: string): Oid {
  const signature = `Belay <belay@localhost> ${Math.floor(Date.parse(timestamp) / 1000)} +0000`
  const parent = commit.parent ? `parent ${commit.parent}\n` : ''
  const text = `tree ${commit.tree}\n${parent}author ${signature}\ncommitter ${signature}\n\n${message}\n`
  // Git rejects a commit that holds a NUL.
  return writer.add('commit', Buffer.from(text.replaceAll('\0', '')))
}

export function readCommit(reader: ObjectReader, oid: Oid): Commit {
  const { type, body } = reader.read(oid)
  const match = /^tree (\w{40})\n(?:parent (\w{40})\n)?/.exec(body.toString('latin1', 0, 100))
  if (type !== 'commit' || !match?.[1]) throw damagedStore(`object ${oid} is not a commit`)
  return { tree: match[1], parent: match[2] ?? null }
}
