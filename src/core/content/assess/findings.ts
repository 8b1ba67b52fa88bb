import type { Assessment } from './assess.ts'
import type { Destruction, Effect } from './rules/rule.ts'
import type { Written } from './rules/written.ts'
import { isStream, knownPart, programName, readable, resolveFrom, UNRESOLVED } from './syntax/marks.ts'

interface Place {
  readonly cwd: string
  readonly isRemote: boolean
}

const MAX_QUOTED_LENGTH = 80
const NOWHERE: Place = { cwd: UNRESOLVED, isRemote: false }

function quoted(command: string): string {
  const line = readable(command.slice(0, 1000)).replaceAll('`', "'").replace(/\s+/g, ' ').trim()
  return `\`${line.length > MAX_QUOTED_LENGTH ? `${line.slice(0, MAX_QUOTED_LENGTH - 1).toWellFormed()}…` : line}\``
}

function isWord(actual: string | undefined, wanted: string): boolean {
  const word = actual?.toLowerCase() ?? ''
  return word === wanted || word.startsWith(`${wanted}=`) || programName(word) === wanted
}

function codePattern(words: readonly string[]): RegExp {
  const text = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('\\s+')
  return new RegExp(`${/^\w/.test(text) ? '\\b' : ''}${text}${/\w$/.test(text) ? '\\b' : ''}`, 'i')
}

/** One thing that a command line was found to do. It is plain data, so it can be sent to a project's worker. */
export type Finding =
  /** `isOfProgram` is set if the doubt is only about what one program does, of which `writes` tells more. */
  | { readonly type: 'doubt'; readonly reason: string; readonly isOfProgram?: boolean }
  /** What one part writes or deletes, and whether that is all. */
  | { readonly type: 'writes'; readonly written: readonly Written[]; readonly isAll: boolean; readonly cwd: string }
  | { readonly type: 'destruction'; readonly command: string; readonly effect: Destruction; readonly place: Place }
  | { readonly type: 'addition'; readonly command: string }
  /** Text for the user's patterns to be tried on. */
  | { readonly type: 'words'; readonly words: readonly string[]; readonly isHarmless: boolean }
  | { readonly type: 'code'; readonly code: string; readonly server: string | undefined }

/** Collects the findings of a command line's parts, in order. */
export class Findings {
  readonly all: Finding[] = []

  markUnknown(reason: string): void {
    this.all.push({ type: 'doubt', reason })
  }

  /** `written` is all that the command writes, if that is known. */
  record(command: string, effect: Effect, { cwd, isRemote } = NOWHERE, written: Written[] | null = null): void {
    if (effect.kind === 'reads') return
    if (effect.kind === 'destroys') this.all.push({ type: 'destruction', command, effect, place: { cwd, isRemote } })
    else if (effect.kind === 'adds') this.all.push({ type: 'addition', command })
    else
      this.all.push({ type: 'doubt', reason: `Belay cannot tell what ${quoted(command)} changes.`, isOfProgram: true })

    const named = written ?? (effect.kind === 'destroys' ? effect.targets.map((path) => ({ path })) : [])
    const files = named
      .flatMap((one) => (isRemote || one.path === '' ? [] : { ...one, path: resolveFrom(cwd, one.path) }))
      .filter(({ path }) => !isStream(path))
    this.all.push({
      type: 'writes',
      written: files,
      isAll: written !== null && !isRemote && !files.some(({ path }) => path.includes(UNRESOLVED)),
      cwd: isRemote ? UNRESOLVED : cwd,
    })
  }

  matchWords(words: readonly string[], { kind }: Effect): void {
    this.all.push({ type: 'words', words, isHarmless: kind === 'reads' || kind === 'adds' })
  }

  matchCode(code: string, server?: string): void {
    this.all.push({ type: 'code', code, server })
  }
}

/** Adds up findings under a project's `triggers.destructive_ops.patterns`. The worst one decides the verdict. */
export function toAssessment(findings: readonly Finding[], userPatterns: readonly string[]): Assessment {
  const patterns = userPatterns
    .filter((text) => text.trim() !== '')
    .map((text) => ({ text, words: text.trim().toLowerCase().split(/\s+/) }))
  const [paths, servers, volumes] = [new Set<string>(), new Set<string>(), new Set<string>()]
  const reasons: { destructive?: string; edit?: string; unknown?: string } = {}
  const flags = { pathsAreComplete: true, destroysGitData: false, sparesIgnored: true }
  let overwrites: Assessment['overwrites'] = 'none'

  function addDestruction({ command, effect, place }: Extract<Finding, { type: 'destruction' }>): void {
    const { action, targets, server, gitData, trackedOnly, isEdit } = effect
    flags.sparesIgnored &&= trackedOnly === true || targets.length === 0
    const resolved = targets.filter((target) => target !== '').map((target) => resolveFrom(place.cwd, target))
    const files = resolved.filter((path) => !isStream(path))
    if (resolved.length > 0 && files.length === 0) return add({ type: 'addition', command })
    reasons[isEdit ? 'edit' : 'destructive'] ??= `${quoted(command)} ${action}.`
    if (server) servers.add(server)
    for (const volume of effect.volumes ?? []) volumes.add(volume)
    if (place.isRemote) return
    if (!isEdit && !action.startsWith('deletes') && overwrites !== 'any' && (files.length > 0 || server))
      overwrites = server || files.some((path) => knownPart(path) === null) ? 'any' : 'named'
    flags.destroysGitData ||= gitData === true || files.some((path) => /[\\/]\.git(?:[\\/]|$)/.test(path))
    for (const path of files) {
      const known = knownPart(path)
      if (known !== null) paths.add(known)
      if (path.includes(UNRESOLVED)) flags.pathsAreComplete = false
    }
  }

  function add(finding: Finding): void {
    if (finding.type === 'destruction') addDestruction(finding)
    else if (finding.type === 'addition') reasons.unknown ??= `${quoted(finding.command)} may make changes.`
    else if (finding.type === 'doubt') {
      reasons.unknown ??= finding.reason
      flags.pathsAreComplete = false
    } else if (finding.type === 'words') {
      // The arguments of a program known to be harmless are data, so there a pattern must start at its name.
      const starts = finding.isHarmless ? finding.words.slice(0, 1) : finding.words
      const pattern = patterns.find(({ words }) =>
        starts.some((_, start) => words.every((word, index) => isWord(finding.words[start + index], word))),
      )
      if (pattern)
        reasons.destructive ??= `${quoted(finding.words.join(' '))} matches the pattern ${quoted(pattern.text)}.`
    } else if (finding.type === 'code') {
      const pattern = patterns.find(({ words }) => codePattern(words).test(finding.code))
      if (!pattern) return
      reasons.destructive ??= `${quoted(finding.code)} matches the pattern ${quoted(pattern.text)}.`
      if (finding.server) servers.add(finding.server)
      overwrites = 'any'
    }
  }

  for (const finding of findings) add(finding)
  const harm = reasons.destructive ?? reasons.edit
  return {
    verdict: harm ? 'destructive' : reasons.unknown ? 'unknown' : 'read_only',
    reason: harm ?? reasons.unknown ?? 'The command changes no files.',
    paths: [...paths],
    pathsAreComplete: flags.pathsAreComplete,
    servers: [...servers],
    volumes: [...volumes],
    destroysGitData: flags.destroysGitData,
    sparesIgnored: flags.sparesIgnored,
    overwrites,
    onlyEdits: reasons.destructive === undefined && reasons.edit !== undefined,
  }
}
