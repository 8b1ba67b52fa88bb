import { join, posix } from 'node:path'
import { isInArea } from '../../core/diff/changes.ts'
import type { Range } from '../../core/diff/history.ts'
import { listNames } from '../../core/files/names.ts'
import { ancestorPaths, parentPath, unlessGone } from '../../core/files/paths.ts'
import { Git } from '../../core/git/git.ts'
import { userHome, type Environment } from '../../core/home.ts'
import { innerScope, matchesIgnoreRules, rootScope, type GitScope } from '../../core/scan/git-scope.ts'
import { Patterns } from '../../core/scan/patterns.ts'
import type { Change } from '../../shared/snapshots.ts'
import type { ToolContext } from './tool.ts'

type PathTest = (path: string) => boolean

function ignoredNow(root: string, env: Environment): PathTest {
  const configHome = env.XDG_CONFIG_HOME || join(userHome(env), '.config')
  const globalFile = new Git(env).userConfigPath('core.excludesFile') ?? join(configHome, 'git', 'ignore')
  const scopes = new Map([['', rootScope(root, globalFile)]])
  const scopeOf = (folder: string): GitScope => {
    const known = scopes.get(folder)
    if (known) return known
    const absolutePath = join(root, folder)
    const subfolder = {
      name: posix.basename(folder),
      absolutePath,
      names: unlessGone(() => listNames(absolutePath)) ?? [],
    }
    const scope = innerScope(scopeOf(parentPath(folder)), subfolder, globalFile)
    scopes.set(folder, scope)
    return scope
  }
  return (path) =>
    [path, ...ancestorPaths(path)].some((entry) =>
      matchesIgnoreRules(scopeOf(parentPath(entry)), posix.basename(entry), entry !== path),
    )
}

/** A deletion may have taken the rules away together with the files that they hid. */
async function ignoredThen({ call, dir }: ToolContext, range: Range, changes: readonly Change[]): Promise<PathTest[]> {
  const changed = changes.map(({ path }) => path).filter((path) => posix.basename(path) === '.gitignore')
  const tests: PathTest[] = []
  for (const file of new Set(['.gitignore', ...changed])) {
    const { before, after } = await call('changes.file', { dir, ...range, path: file })
    const prefix = file.slice(0, -'.gitignore'.length)
    for (const side of [before, after]) {
      if (side.kind !== 'text') continue
      const patterns = new Patterns(side.text.split(/\r?\n/))
      tests.push((path) => path.startsWith(prefix) && patterns.matches(path.slice(prefix.length), false))
    }
  }
  return tests
}

/** Whose content must not reach a model. A name cannot tell every secret, so all git-ignored files count. */
export async function privateFiles(
  context: ToolContext,
  root: string,
  range: Range,
  changes: readonly Change[],
): Promise<PathTest> {
  const tests = [ignoredNow(root, context.env), ...(await ignoredThen(context, range, changes))]
  return (path) => isInArea(path, 'secrets') || tests.some((isIgnored) => isIgnored(path))
}
