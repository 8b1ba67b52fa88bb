import { BelayError, toReport } from '../../shared/errors.ts'
import { listed } from '../../shared/format.ts'
import type { Settings } from '../../shared/settings.ts'
import type { PathSet } from '../files/path-set.ts'
import type { Head, Repository } from '../git/repository.ts'
import { projectsFolder } from '../project/layout.ts'
import type { Project } from '../project/project.ts'
import type { Root } from '../project/root.ts'
import type { BlobSink } from '../scan/read-file.ts'
import { Scanner } from '../scan/scanner.ts'
import { Selection } from '../scan/selection.ts'
import { EMPTY_REF, type LeftOutReason, type TreeRef } from '../store/folder.ts'
import type { FileRules } from '../store/snapshot.ts'
import type { Batch } from '../store/store.ts'

/** A root's files as they are now, with their content in the store. */
export interface Capture {
  readonly tree: TreeRef
  readonly filesTotal: number
  readonly leftOutTotal: number
  /** Null if the folder is gone. The tree is then empty. */
  readonly rootMode: number | null
  readonly head: Head
  readonly rules: FileRules
  readonly hasExtra: boolean
  /** Whether it skipped a file that churns. */
  readonly hasDeferred: boolean
  readonly warnings: readonly string[]
}

export function fileRules(settings: Settings): FileRules {
  return {
    include: settings['files.include'],
    exclude: settings['files.exclude'],
    max_file_mb: settings['files.max_file_mb'],
  }
}

export function missingFolder(root: Root): BelayError {
  return new BelayError(
    'not_found',
    `The folder ${root.path} is missing.`,
    'Its checkpoints are safe: restore one to bring it back.',
  )
}

export async function capture(
  project: Project,
  root: Root,
  batch: Batch,
  extra?: PathSet,
  isIdle = false,
): Promise<Capture> {
  const rules = fileRules(project.settings.values)
  const rootMode = root.mode()
  const warnings = new Set<string>()
  if (rootMode === null)
    return {
      tree: EMPTY_REF,
      filesTotal: 0,
      leftOutTotal: 0,
      rootMode,
      head: root.head(),
      rules,
      hasExtra: false,
      hasDeferred: false,
      warnings: [],
    }

  const { objects } = batch
  const packNames = (): string[] => project.store.objects.packs.map(({ name }) => name)
  const earlier = root.scanCache.get()
  const present = new Set(packNames())
  const sink: BlobSink = {
    add: (body) => {
      const oid = objects.add('blob', body)
      project.lines.note(oid, body)
      return oid
    },
    addLarge: (sizeBytes, sample, pieces) => objects.addLarge(sizeBytes, sample, pieces),
  }
  const selection = new Selection({
    rules,
    extra,
    foreignFolders: foreignFolders(project, root),
    trackedIn: trackedLookup(project, warnings),
  })
  const deferred = new Set<string>()
  const damageKey = project.store.objects.damage.key
  const label = root.newest() ? 'Saving' : 'Taking the first snapshot'
  const folder = await project.work.run(
    { label, total_files: earlier?.folder.filesTotal ?? null, cancellable: true },
    ({ pacer, report }) =>
      new Scanner({
        selection,
        globalIgnoreFile: project.globalIgnoreFile,
        objects,
        sink,
        earlierIsStored: earlier?.damageKey === damageKey && earlier.packs.every((name) => present.has(name)),
        defers: (path, stats) =>
          root.churn.defers(path, stats, project.clock.now(), isIdle) && Boolean(deferred.add(path)),
        pacer,
        onProgress: report,
        onWarning: (warning) => warnings.add(warning),
      }).scan(root.path, earlier?.folder),
  )
  if (deferred.size > 0)
    warnings.add(
      `This autosave skips ${listed([...deferred])}, which changed all the time. Checkpoints and saves before a command never do.`,
    )
  // A scan that was never written must not be built on.
  batch.afterwards(() => root.scanCache.set({ folder, packs: packNames(), damageKey }))
  const { ref: tree, filesTotal, leftOutTotal } = folder
  return {
    tree,
    filesTotal,
    leftOutTotal,
    rootMode,
    head: root.head(),
    rules,
    hasExtra: extra !== undefined,
    hasDeferred: deferred.size > 0,
    warnings: [...warnings],
  }
}

/** Captures without listing a snapshot, to compare or to plan. `use` runs under the lock, safe from compaction. */
export function withCapture<T>(
  project: Project,
  root: Root,
  use: (now: Capture) => T | Promise<T>,
  extra?: PathSet,
): Promise<T> {
  return project.writes.run(async (lock) =>
    use(await project.store.write(lock, (batch) => capture(project, root, batch, extra))),
  )
}

function foreignFolders(project: Project, root: Root): Map<string, LeftOutReason> {
  return new Map<string, LeftOutReason>([
    [project.home, 'belay_data'],
    [projectsFolder(project.home), 'belay_data'],
    ...project
      .roots()
      .flatMap((other): [string, LeftOutReason][] => (other === root ? [] : [[other.path, 'worktree']])),
  ])
}

/** Asks once per repository and scan. If git cannot answer, the save goes on and says so. */
function trackedLookup(project: Project, warnings: Set<string>): (repository: Repository) => ReadonlySet<string> {
  const answers = new Map<string, ReadonlySet<string>>()
  const ask = (repository: Repository): ReadonlySet<string> => {
    try {
      return project.tracked.of(repository)
    } catch (error) {
      warnings.add(`Tracked files inside left-out folders may be missing. ${toReport(error).message}`)
      return new Set()
    }
  }
  return (repository) => {
    const answer = answers.get(repository.gitFolder) ?? ask(repository)
    answers.set(repository.gitFolder, answer)
    return answer
  }
}
