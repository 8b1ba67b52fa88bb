import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { applyEdits, modify } from 'jsonc-parser'
import { isMap, isNode, parseDocument, type Document } from 'yaml'
import { BelayError, toReport } from '../../../shared/errors.ts'
import { DEFAULT_SETTINGS, type SettingKey, type SettingValue } from '../../../shared/settings.ts'
import { replaceFile } from '../../base/files/durable.ts'
import { isGone, lstatOrNull, realPath, relativeInside } from '../../base/files/paths.ts'
import { decodeText } from '../../base/files/text.ts'
import {
  asPlainYaml,
  OLDER_ROOT,
  parseSettings,
  spellingsOf,
  unusable,
  type ParsedSettings,
  type Syntax,
} from './parse-settings.ts'

export const PROJECT_SETTINGS_PATH = 'config/auto_checkpoint.yaml'
/** The first of these that exists is in force. Some pipelines keep theirs in `config/hooks`. */
export const PROJECT_SETTINGS_PATHS = ['config', 'config/hooks'].flatMap((folder) =>
  ['yaml', 'yml', 'jsonc', 'json'].map((ending) => `${folder}/auto_checkpoint.${ending}`),
)

export const FILE_HEADER = "# Belay's checkpoint settings. Any key may be left out, and edits apply at once.\n"

/** Version 0.1 had this many settings, and "Save to project" wrote them all, with this size limit as the default. */
export const FIRST_VERSION = { keys: 24, maxFileMb: 100 } as const

const LARGEST_BYTES = 256 * 1024

export interface SettingsFile extends ParsedSettings {
  readonly path: string
  readonly text: string
  /** Whether its `files.max_file_mb` is only the default that version 0.1 wrote, and so is not in force. */
  readonly hasOldDefault?: boolean
}

export const syntaxOf = (file: string): Syntax => (/\.jsonc?$/.test(file) ? 'json' : 'yaml')

/** Reads and parses a settings file, or gives null if there is none. An unchanged file returns `earlier`. */
export function readSettingsFile(file: string, earlier: SettingsFile | null): SettingsFile | null {
  const broken = (cause: string): SettingsFile => ({ path: file, text: '', ...unusable(cause) })
  try {
    const stats = statSync(file, { throwIfNoEntry: false })
    if (!stats) return null
    if (!stats.isFile()) return broken('it is not an ordinary file')
    if (stats.size > LARGEST_BYTES) return broken(`the file is larger than ${LARGEST_BYTES / 1024} KB`)
    const text = decodeText(readFileSync(file))
    return text !== '' && text === earlier?.text && file === earlier.path
      ? earlier
      : withoutOldDefault({ path: file, text, ...parseSettings(text, syntaxOf(file)) })
  } catch (error) {
    return isGone(error) ? null : broken(`the file cannot be read (${toReport(error).message})`)
  }
}

function withoutOldDefault(file: SettingsFile): SettingsFile {
  const { text, places, values } = file
  const hasOldDefault =
    text.startsWith(FILE_HEADER.trimEnd()) &&
    places.length === FIRST_VERSION.keys &&
    !places.some(({ key }) => key.startsWith('files.max_folder_')) &&
    values['files.max_file_mb'] === FIRST_VERSION.maxFileMb
  if (!hasOldDefault) return file
  return { ...file, hasOldDefault, values: { ...values, 'files.max_file_mb': DEFAULT_SETTINGS['files.max_file_mb'] } }
}

/** Refuses to write outside `owner`, since a cloned repository can make `config` a link to anywhere. */
export function writeSettingsFile(file: string, text: string, owner: string): void {
  const target = realPath(file)
  const inside = relativeInside(owner, target)
  if (inside === null || inside.split('/').includes('.git')) {
    throw new BelayError(
      'refused',
      `${file} is a link to ${target}, so Belay will not write to it.`,
      'Edit that file yourself.',
    )
  }
  mkdirSync(dirname(target), { recursive: true })
  replaceFile(target, text, { mode: (lstatOrNull(target)?.mode ?? 0o666) & 0o777 })
}

export function readProjectSettingsFile(projectPath: string, earlier: SettingsFile | null): SettingsFile | null {
  // This is asked many times in each save, and most projects have no such folder.
  if (!existsSync(join(projectPath, dirname(PROJECT_SETTINGS_PATH)))) return null
  for (const path of PROJECT_SETTINGS_PATHS) {
    const file = readSettingsFile(join(projectPath, path), earlier)
    if (file) return file
  }
  return null
}

/** Changes one value in a settings file's text, keeping its dialect, comments, layout and line endings. */
export function withSetting(text: string, syntax: Syntax, key: SettingKey, value: SettingValue): string {
  const { places } = parseSettings(text, syntax)
  const standing = places.filter((place) => place.key === key).map(({ steps }) => steps)
  const isOlder = places.some(({ steps }) => steps[0] === OLDER_ROOT)
  const fresh = (isOlder && spellingsOf(key).find((path) => path.startsWith(OLDER_ROOT))) || key
  const edit = syntax === 'json' ? editJson : editYaml
  return (standing.length > 0 ? standing : [fresh.split('.')]).reduce((draft, steps) => edit(draft, steps, value), text)
}

function editJson(text: string, steps: readonly string[], value: SettingValue): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  '
  const formattingOptions = {
    insertSpaces: !indent.includes('\t'),
    tabSize: indent.length,
    eol: text.includes('\r\n') ? '\r\n' : '\n',
  }
  return applyEdits(text, modify(text, [...steps], value, { formattingOptions }))
}

function editYaml(text: string, steps: readonly string[], value: SettingValue): string {
  const document: Document = parseDocument(asPlainYaml(text), { uniqueKeys: false })
  if (!isMap(document.contents)) document.contents = document.createNode({})
  for (let depth = 1; depth < steps.length; depth++) {
    const section = steps.slice(0, depth)
    if (!isMap(document.getIn(section, true))) document.setIn(section, document.createNode({}))
  }
  const old = document.getIn(steps, true)
  const node = document.createNode(value)
  if (isNode(old)) Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore })
  document.setIn(steps, node)
  const edited = document.toString({ lineWidth: 0 })
  return text.includes('\r\n') ? edited.replace(/\r?\n/g, '\r\n') : edited
}
