import { readArguments, readLeadingOptions } from '../syntax/arguments.ts'
import { resolveFrom } from '../syntax/marks.ts'
import type { Call, Effect } from './rule.ts'

// The other rules say what a command may destroy. These say all that it writes, which tells whose work a change is.

/** A path that a command writes, with all that is below it. */
export interface Written {
  readonly path: string
  /** What it writes inside `path` instead, if that is a folder. */
  readonly namesInFolder?: readonly string[]
}

export const filesAt = (paths: readonly string[]): Written[] => paths.map((path) => ({ path, namesInFolder: [] }))
const treesAt = (paths: readonly string[]): Written[] => paths.map((path) => ({ path }))

const MODE = /^(?:[0-7]+|(?:[ugoa]*[-+=][rwxXstugo]*,?)+)$/
const WRITES_ONLY_TARGETS = /^(?:truncate|dd|curl|sort|uniq|iconv|base64)$/
const lastName = (path: string): string => /([^/]*)\/*$/.exec(path)?.[1] ?? ''

function copied(name: string, args: readonly string[]): Written[] | null {
  const { operands, has, values } = readArguments(args, '-t --target-directory -S --suffix -m --mode -o -g')
  if (has('-b --backup -S --suffix --parents')) return null
  if (name === 'install' && has('-d --directory')) return []
  const [folder = name === 'ln' && operands.length === 1 ? '.' : undefined] = values('-t --target-directory')
  const path = folder ?? operands.at(-1)
  const sources = folder === undefined ? operands.slice(0, -1) : operands
  if (path === undefined || sources.length === 0) return null
  const isItself = has('-T --no-target-directory') || (name === 'ln' && has('-n -h --no-dereference'))
  return [
    isItself ? { path } : { path, namesInFolder: sources.map(lastName) },
    ...treesAt(name === 'mv' ? sources : []),
  ]
}

function writtenByGit({ args, cwd }: Call, effect: Effect): Written[] | null {
  const { operands, values } = readLeadingOptions(args, '-C -c --git-dir --work-tree --namespace')
  const [name = '', ...rest] = operands
  const folder = values('-C').reduce(resolveFrom, cwd)
  if (name === 'mv') return copied(name, rest)?.map((one) => ({ ...one, path: resolveFrom(folder, one.path) })) ?? null
  // These change only git's own data. A commit is not among them, since its hooks often rewrite files.
  return effect.kind === 'adds' && /^(?:add|fetch|branch|tag|config|notes|reset|restore|rm)$/.test(name) ? [] : null
}

/** The ending of the backups that `sed -i.bak` and `perl -pi.bak` leave. */
function backupSuffix({ name, args }: Call): string | undefined {
  return /^(?:g?sed|perl|ruby)$/.test(name)
    ? / (?:-[a-zA-Z]*i ?|--in-place=)(\.\w+|~) /.exec(` ${args.join(' ')} `)?.[1]
    : undefined
}

/** All that a program writes or deletes. Null if that is not known. */
export function writtenBy(call: Call, effect: Effect): Written[] | null {
  const { name, args } = call
  if (/^(?:cp|mv|install|ln)$/.test(name)) return copied(name, args)
  if (/^(?:mkdir|rmdir|chown|chgrp)$/.test(name)) return []
  if (name === 'tee' || name === 'sponge') return filesAt(readArguments(args).operands)
  if (name === 'touch') return filesAt(readArguments(args, '-d --date -r --reference -t').operands)
  if (name === 'chmod') {
    const { operands, has } = readArguments(args)
    return (has('-R --recursive') ? treesAt : filesAt)(operands.slice(MODE.test(operands[0] ?? '') ? 1 : 0))
  }
  const byGit = name === 'git' ? writtenByGit(call, effect) : null
  if (byGit || effect.kind !== 'destroys') return byGit
  const { action, targets, isEdit, trackedOnly } = effect
  const isAll = isEdit || trackedOnly || /^deletes (?:untracked )?files$/.test(action) || WRITES_ONLY_TARGETS.test(name)
  const suffix = backupSuffix(call)
  return isAll ? treesAt([...targets, ...(suffix ? targets.map((path) => path + suffix) : [])]) : null
}
