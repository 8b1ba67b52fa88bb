import { orNull } from '../../base/files/paths.ts'
import type { Pacer } from '../../base/pacer.ts'
import { isInArea } from '../../content/diff/changes.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { fileAt } from '../../content/store/folder.ts'
import type { Oid } from '../../content/store/objects.ts'
import type { Snapshot } from '../../content/store/snapshot.ts'
import { decoded, MatchCounter } from './count-matches.ts'
import { Texts } from './texts.ts'
import { allVersions, type Version } from './versions.ts'
import { oidOf, type Writer } from './writer.ts'

/** A version that has the text more often, or less often, than the one before it. */
export interface Hit {
  readonly path: string
  readonly change: 'added' | 'removed'
  readonly atMs: number
  readonly writer: Writer
  /** Undefined if only the recorded change still holds the text. */
  readonly snapshot: Snapshot | undefined
  readonly line: number
  readonly excerpt: string
}

export interface ContentSearch {
  readonly pattern: RegExp
  readonly limit: number
  /** Leaves out the files that may hold secrets, since even a match tells what is in one. */
  readonly skipPrivate: boolean
  readonly pacer: Pacer
}

/** The most that one search reads. What git ignores is mostly data, so it gets less. */
export const READ_LIMITS = { bytes: 512 * 1024 * 1024, ignoredBytes: 32 * 1024 * 1024 }

const NEVER_TEXT =
  /\.(png|jpe?g|gif|webp|avif|heic|ico|pdf|mp[34]|mov|webm|wav|zip|gz|xz|zst|jar|woff2?|ttf|otf|so|dll|exe|o|pyc|class|wasm|parquet|npy|sqlite3?)$/i
const EXCERPT_CHARACTERS = 200

/** Matches the text literally, with either line ending. Case counts only if the text has a capital letter. */
export function literalPattern(text: string): RegExp {
  const source = text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replace(/\r?\n/g, '\\r?\\n')
  return new RegExp(source, text === text.toLowerCase() ? 'gi' : 'g')
}

/** How often each version has the text. One that was not read is absent. */
async function countMatches(
  texts: Texts,
  counter: MatchCounter,
  files: readonly (readonly [string, readonly Version[]])[],
  pacer: Pacer,
): Promise<{ counts: Map<Oid | null, number>; unread: number }> {
  const sources: (readonly Version[])[] = []
  const ignoredByDepth: (readonly Version[])[][] = []
  for (const [path, versions] of files) {
    if (pacer.due) await pacer.pause()
    const isIgnored = versions.findLast(({ entry }) => entry)?.entry?.ignored
    // An ignored file near the top is likely to be settings, and one deep down to be data.
    const group = isIgnored ? (ignoredByDepth[path.split('/').length] ??= []) : sources
    group.push(versions)
  }
  const lastChange = (versions: readonly Version[]): number => versions.at(-1)?.sequence ?? 0
  const groups = [
    [sources.toSorted((a, b) => lastChange(b) - lastChange(a)), READ_LIMITS.bytes],
    [ignoredByDepth.flat(), READ_LIMITS.ignoredBytes],
  ] as const
  const { counts } = counter
  const unread = new Set<Oid>()
  for (const [group, limitBytes] of groups) {
    const stopAtBytes = texts.readBytes + limitBytes
    for (const versions of group) {
      // One busy file, such as a log, must not use up what the others need.
      const fileStopAtBytes = Math.min(stopAtBytes, texts.readBytes + limitBytes / 4)
      let newer: Oid | undefined
      for (const { entry } of versions.toReversed()) {
        if (pacer.due) await pacer.pause()
        if (!entry) continue
        if (!counts.has(entry.oid) && texts.readBytes < fileStopAtBytes) counter.count(entry.oid, newer)
        if (counts.has(entry.oid)) newer = entry.oid
        else unread.add(entry.oid)
      }
    }
  }
  return { counts, unread: unread.difference(counts).size }
}

interface Step {
  readonly path: string
  /** The last version before `to` that could be read. */
  readonly from: Version | undefined
  /** The sequence of the save that replaced `from`. */
  readonly replaced: number
  readonly to: Version
  readonly writer: Writer
}

/** Where a text came into a file or left it, newest first. `unread` counts the versions that were not searched. */
export async function searchContent(
  project: Project,
  root: Root,
  search: ContentSearch,
): Promise<{ readonly hits: Hit[]; readonly more: boolean; readonly unread: number }> {
  const { pattern, limit, skipPrivate, pacer } = search
  const { objects } = project.store
  const snapshots = root.snapshots().toReversed()
  const entryIn = (snapshot: Snapshot | undefined, path: string) =>
    snapshot && orNull(() => fileAt(objects, snapshot.tree, path))
  const files: [string, readonly Version[]][] = []
  for (const [path, versions] of await allVersions(project, root, pacer)) {
    if (pacer.due) await pacer.pause()
    const isSecret = (): boolean =>
      isInArea(path, 'secrets') ||
      versions.some(({ entry }) => entry?.ignored) ||
      entryIn(snapshots.at(-1), path)?.ignored === true
    if (!NEVER_TEXT.test(path) && !(skipPrivate && isSecret())) files.push([path, versions])
  }
  const texts = new Texts(objects)
  const { counts, unread } = await countMatches(texts, new MatchCounter(objects, texts, pattern), files, pacer)
  const countOf = (version: Version | undefined): number | undefined => counts.get(oidOf(version?.entry))

  const steps: Step[] = []
  for (const [path, versions] of files) {
    if (pacer.due) await pacer.pause()
    let known = -1
    for (const [index, to] of versions.entries()) {
      if (countOf(to) === undefined) continue
      const [from, next = to] = [versions[known], versions[known + 1]]
      if (countOf(to) !== countOf(from))
        steps.push({ path, from, replaced: next.sequence, to, writer: next === to ? to.writer : null })
      known = index
    }
  }

  const hits: Hit[] = []
  const newestFirst = steps.toReversed().toSorted((a, b) => b.to.sequence - a.to.sequence)
  for (const { path, from, replaced, to, writer } of newestFirst.slice(0, limit)) {
    if (pacer.due) await pacer.pause()
    const isAdded = (countOf(to) ?? 0) > (countOf(from) ?? 0)
    const [holder, other] = isAdded ? [to, from] : [from, to]
    const nearest = isAdded
      ? snapshots.find(({ record }) => record.sequence >= to.sequence)
      : snapshots.findLast(({ record }) => record.sequence < replaced)
    // The snapshot of that very version may have been thinned out, and its neighbour may not have the text.
    const held = oidOf(entryIn(nearest, path))
    const snapshot = (counts.get(held) ?? 0) > (countOf(other) ?? 0) ? nearest : undefined
    const place = locate(texts, pattern, snapshot ? held : oidOf(holder?.entry), oidOf(other?.entry))
    hits.push({ path, change: isAdded ? 'added' : 'removed', atMs: to.atMs, writer, snapshot, ...place })
  }
  return { hits, more: steps.length > limit, unread }
}

/** The first match on a line that the other version lacks, or else the first of all. */
function locate(texts: Texts, pattern: RegExp, oid: Oid | null, other: Oid | null): Pick<Hit, 'line' | 'excerpt'> {
  const [text = '', otherText = ''] = [oid, other].map((side) => decoded((side && texts.text(side)) || Buffer.alloc(0)))
  const otherLines = new Set(otherText.split('\n'))
  const lineAt = (at: number): [start: number, end: number] => {
    const end = text.indexOf('\n', at)
    return [at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1, end < 0 ? text.length : end]
  }
  let [at, checkedTo] = [Math.max(0, text.search(pattern)), 0]
  for (const { index } of text.matchAll(pattern)) {
    if (index < checkedTo) continue
    const [start, end] = lineAt(index)
    checkedTo = end
    if (otherLines.has(text.slice(start, end))) continue
    at = index
    break
  }
  const [start, end] = lineAt(at)
  const from = Math.max(start, Math.min(at - EXCERPT_CHARACTERS / 4, end - EXCERPT_CHARACTERS))
  const excerpt = text
    .slice(from, Math.min(end, from + EXCERPT_CHARACTERS))
    .trim()
    .toWellFormed()
  return { line: text.slice(0, start).split('\n').length, excerpt }
}
