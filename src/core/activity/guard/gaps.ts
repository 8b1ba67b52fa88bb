import { join } from 'node:path'
import { joinedWithAnd, listed } from '../../../shared/format.ts'
import { listNames } from '../../base/files/names.ts'
import { pathsAndBelow } from '../../base/files/path-set.ts'
import { lstatOrNull, relativeInside } from '../../base/files/paths.ts'
import type { Project } from '../../content/project/project.ts'
import type { Root } from '../../content/project/root.ts'
import { isInToolsPlace } from '../../content/scan/generated.ts'
import { canInclude } from '../../content/scan/reasons.ts'
import { walkLeftOut, type TreeRef } from '../../content/store/folder.ts'
import type { ObjectReader } from '../../content/store/objects.ts'
import type { Threat } from './threat.ts'

/** What a command threatens and a snapshot does not hold. */
export interface Gaps {
  readonly servers: readonly string[]
  readonly volumes: readonly string[]
  /** Absolute. */
  readonly outside: readonly string[]
  /** Left-out paths, relative to the root. They could be saved, given time. */
  readonly leftOut: readonly string[]
}

export function exists(path: string): boolean {
  try {
    return lstatOrNull(path) !== null
  } catch {
    return false
  }
}

/** The threatened paths, relative to this root. One that holds the root is the empty path. */
export function namedIn(root: Root, { paths }: Pick<Threat, 'paths'>): string[] {
  return paths.flatMap((path) =>
    relativeInside(path, root.path) === null ? (relativeInside(root.path, path) ?? []) : '',
  )
}

export function findGaps(project: Project, root: Root, reader: ObjectReader, tree: TreeRef, threat: Threat): Gaps {
  const roots = project.roots()
  const outside = threat.paths.filter((path) => roots.every((other) => relativeInside(other.path, path) === null))
  const named = namedIn(root, threat).filter((path) => exists(join(root.path, path)))
  const { covers } = pathsAndBelow(named)
  const leftOut = [...walkLeftOut(reader, tree)]
    .filter(([, { reason }]) => canInclude(reason) && reason !== 'generated')
    .filter(([, { folder }]) => !(threat.sparesIgnored && folder))
    .flatMap(([path]) => (covers(path) ? path : named.filter((inner) => inner.startsWith(`${path}/`))))
  return { servers: threat.servers, volumes: threat.volumes, outside, leftOut }
}

/** Warnings about databases and container volumes, whose loss no scan can detect. */
export function describeDataGaps({ servers, volumes }: Pick<Gaps, 'servers' | 'volumes'>): string[] {
  const only = "Belay saves only the project's files."
  return [
    servers.length > 0 && `The database is not covered: this goes to ${servers.join(' and ')}, and ${only}`,
    volumes.length > 0 && `Container volumes are not covered: this deletes ${joinedWithAnd(volumes)}, and ${only}`,
  ].filter((sentence) => sentence !== false)
}

export function describeGaps({ outside, leftOut, ...data }: Gaps): string[] {
  const verb = (paths: readonly string[]): string => (paths.length === 1 ? 'is' : 'are')
  return [
    ...describeDataGaps(data),
    outside.length > 0 && `${listed(outside)} ${verb(outside)} outside the project, and ${verb(outside)} not covered.`,
    leftOut.length > 0 &&
      `${listed(leftOut)} ${verb(leftOut)} left out and too large to save in time, and so ${verb(leftOut)} not covered.`,
  ].filter((sentence) => sentence !== false)
}

/** The warning for left-out paths that are about to be saved. It stays if that fails. */
export function describeFitting(paths: readonly string[]): string[] {
  return paths.length === 0 ? [] : [`This covers ${listed(paths)}, which saves leave out, only if there is time.`]
}

/** Low estimates of saving speed, for deciding whether a left-out path can be saved in time. */
const PER_MS = { files: 3, bytes: 50 * 1024 }

/** The paths that can probably be saved within this time. Measuring a path stops once it is over the limit. */
export function pathsThatFit(root: Root, paths: readonly string[], availableMs: number): string[] {
  let leftMs = availableMs
  return paths.filter((path) => {
    const neededMs = estimateMs(join(root.path, path), leftMs)
    if (neededMs >= leftMs) return false
    leftMs -= neededMs
    return true
  })
}

function estimateMs(top: string, limitMs: number): number {
  let totalMs = 0
  const waiting = [top]
  for (let path = waiting.pop(); path !== undefined && totalMs < limitMs; path = waiting.pop()) {
    try {
      const stats = lstatOrNull(path)
      totalMs += 1 / PER_MS.files + (stats?.size ?? 0) / PER_MS.bytes
      if (!stats?.isDirectory()) continue
      const folder = { absolutePath: path, names: listNames(path) }
      for (const name of folder.names) if (!isInToolsPlace(folder, name, true)) waiting.push(`${path}/${name}`)
    } catch {
      // What cannot be read takes no time to save.
    }
  }
  return totalMs
}
