import { posix } from 'node:path'
import { z } from 'zod'
import type { PathWithReason } from '../../../shared/restore.ts'
import { parseLenientJson } from '../../base/files/lenient-json.ts'
import { ancestorPaths } from '../../base/files/paths.ts'
import { isBuildProduct } from '../../content/scan/generated.ts'
import { fileAt, lookUp, readFolder, walkEntries, type FileEntry, type TreeRef } from '../../content/store/folder.ts'
import { readStart } from '../../content/store/pieces.ts'
import type { Goal } from './goal.ts'
import type { PlanInput } from './planner.ts'
import type { Scope } from './scope.ts'
import { withoutWrite, type Step } from './steps.ts'

// Build tools skip a product that is newer than its source, or that their build record lists. So a restore leaves an
// existing product alone (its restored source is newer), and backdates any product that it writes. It writes a build
// record only if the user names it, because tsc trusts one whatever its date.

export const STAYS_BUILT = 'A build product, which the next build brings up to date. Name it to restore it'
export const STAYS_AWAY = 'A record of an earlier build, which would make the next one skip its work'

const isBuildRecord = (path: string): boolean => path.endsWith('.tsbuildinfo')

const EMITTED_BY_TSC = /\.(?:d\.([cm]?)ts|([cm]?)jsx?)$/
/** ELF, Mach-O and universal binaries, in hexadecimal. */
const PROGRAM_SIGNATURES = new Set(['7f454c46', 'cffaedfe', 'cefaedfe', 'cafebabe'])
/** An ignored file is made from one beside it that has the same stem and one of these extensions. */
const SOURCES: Readonly<Record<string, readonly string[]>> = {
  '.css': ['.scss', '.sass', '.less'],
  '.c': ['.y', '.l', '.pyx'],
  '.obj': ['.c', '.cc', '.cpp'],
  '.d': ['.c', '.cc', '.cpp'],
}

const tsconfigSchema = z.object({ compilerOptions: z.object({ outDir: z.string() }) })

/** Recognises git-ignored build products by their names, their sources and their content. */
export class BuildProducts {
  readonly #input: PlanInput
  readonly #trees: readonly TreeRef[]
  readonly #outDirs = new Map<string, readonly string[]>()

  constructor(input: PlanInput) {
    this.#input = input
    this.#trees = [input.target, input.current]
  }

  has(path: string, entry: FileEntry): boolean {
    if (!entry.ignored || entry.type !== 'file') return false
    if (isBuildProduct(path, true) || this.isFromTsc(path, entry)) return true
    const extension = posix.extname(path)
    if (extension === '' || extension === '.out') return this.#isProgram(entry)
    return this.#hasSource(path.slice(0, -extension.length), SOURCES[extension] ?? [])
  }

  isFromTsc(path: string, { ignored }: FileEntry): boolean {
    const ending = ignored && EMITTED_BY_TSC.exec(path)
    if (!ending) return false
    if (this.#hasSource(path.slice(0, ending.index), [`.${ending[1] ?? ending[2] ?? ''}ts`, '.tsx'])) return true
    const outDirs = [...ancestorPaths(path), ''].flatMap((folder) => this.#outDirsSetIn(folder))
    return outDirs.some((outDir) => path.startsWith(`${outDir}/`))
  }

  #hasSource(stem: string, extensions: readonly string[]): boolean {
    return extensions.some((extension) =>
      this.#trees.some((tree) => fileAt(this.#input.reader, tree, stem + extension)),
    )
  }

  #isProgram({ mode, oid }: FileEntry): boolean {
    const { reader } = this.#input
    return (mode & 0o100) !== 0 && PROGRAM_SIGNATURES.has(readStart(reader, oid).toString('hex', 0, 4))
  }

  #outDirsSetIn(folder: string): readonly string[] {
    const { reader } = this.#input
    const outDirs =
      this.#outDirs.get(folder) ??
      this.#trees.flatMap((tree) => {
        const found = lookUp(reader, tree, folder)
        return [...(found && 'ref' in found ? readFolder(reader, found.ref).entries : [])].flatMap(([name, entry]) => {
          if (entry.type !== 'file' || !/^tsconfig.*\.json$/.test(name)) return []
          const json = parseLenientJson(new TextDecoder().decode(readStart(reader, entry.oid)))
          const outDir = 'value' in json && tsconfigSchema.safeParse(json.value).data?.compilerOptions.outDir
          return outDir ? posix.join(folder, outDir).replace(/\/$/, '') : []
        })
      })
    this.#outDirs.set(folder, outDirs)
    return outDirs
  }
}

/** Returns a test for whether the user named a product: by its path, or by an ignored folder such as `lib`. */
function isNamedIn({ reader, target }: PlanInput, { named }: Scope): (path: string) => boolean {
  const chosen = new Set(named)
  const isIgnored = (folder: string): boolean => {
    const found = lookUp(reader, target, folder)
    return found !== undefined && 'ignored' in found && found.ignored
  }
  return (path) => chosen.has(path) || ancestorPaths(path).some((folder) => chosen.has(folder) && isIgnored(folder))
}

/** Changes the steps so that the next build makes everything from the restored source. */
export function withoutStaleBuilds(
  input: PlanInput,
  { action, scope }: Goal,
  planned: readonly Step[],
): { readonly steps: Step[]; readonly preserved: PathWithReason[] } {
  const products = new BuildProducts(input)
  const isNamed = isNamedIn(input, scope)
  const preserved: PathWithReason[] = []
  const steps = planned.flatMap((step): Step[] => {
    if (step.action !== 'write' || step.dataFolder !== undefined) return [step]
    const { path, wanted, saved } = step
    if (saved?.ignored === false || !products.has(path, wanted)) return [step]
    // In a recovery, the named paths are Belay's choice and not the user's.
    const isAskedFor = action !== 'recover' && scope.named.includes(path)
    if (isBuildRecord(path) ? isAskedFor : !saved || scope.isTakingBack || isNamed(path))
      return [{ ...step, isStale: true }]
    if (saved && scope.isTakingBack) return withoutWrite(step)
    preserved.push({ path, reason: saved ? STAYS_BUILT : STAYS_AWAY })
    return []
  })

  // tsc does not check its output files, so delete its build records if any of them changes.
  const changesOutput = steps.some((step) => {
    const entry = step.action === 'write' ? step.wanted : step.action === 'delete' ? step.saved : null
    return entry !== null && products.isFromTsc(step.path, entry)
  })
  if (!changesOutput) return { steps, preserved }
  const touched = new Set(steps.map(({ path }) => path))
  const removals = [...walkEntries(input.reader, input.current)].flatMap(([path, saved]): Step[] =>
    isBuildRecord(path) && saved.type === 'file' && saved.ignored && !touched.has(path)
      ? [{ action: 'delete', path, saved }]
      : [],
  )
  return {
    steps: [...removals, ...steps],
    preserved: preserved.filter(({ path }) => !removals.some((removal) => removal.path === path)),
  }
}
