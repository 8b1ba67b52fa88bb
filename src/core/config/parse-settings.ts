import { isMap, isNode, isScalar, LineCounter, parseDocument, type Document, type YAMLMap } from 'yaml'
import { DEFAULT_SETTINGS, isSettingKey, SETTING_KEYS, SETTING_SCHEMAS } from '../../shared/settings.ts'
import type { SettingKey, Settings, SettingsProblem, SettingValue } from '../../shared/settings.ts'

export interface ParsedSettings {
  /** The defaults, overlaid with every good value. */
  readonly values: Settings
  readonly problems: readonly SettingsProblem[]
  readonly unusedKeys: readonly string[]
}

export function checkSetting(key: SettingKey, value: unknown): { value: SettingValue } | { cause: string } {
  const result = SETTING_SCHEMAS[key].safeParse(value)
  if (result.success) return { value: result.data }
  return { cause: `${result.error.issues[0]?.message}, not ${JSON.stringify(value)?.slice(0, 60)}` }
}

const isSection = (key: string): boolean => SETTING_KEYS.some((known) => known.startsWith(`${key}.`))

export function parseSettings(text: string): ParsedSettings {
  const lineCounter = new LineCounter()
  const document = parseDocument(text, { lineCounter, prettyErrors: false })
  const lineOf = (node: unknown): number | null =>
    isNode(node) && node.range ? lineCounter.linePos(node.range[0]).line : null
  const values: Partial<Record<SettingKey, SettingValue>> = {}
  const unusedKeys: string[] = []
  const problems: SettingsProblem[] = document.errors.slice(0, 1).map(({ message, pos }) => ({
    key: null,
    line: lineCounter.linePos(pos[0]).line,
    cause: `this is not valid YAML (${message})`,
  }))

  function readSection(section: YAMLMap, prefix: string): void {
    for (const pair of section.items) {
      const key = prefix + String(isScalar(pair.key) ? pair.key.value : pair.key)
      const line = lineOf(pair.key)
      if (!isSettingKey(key) && !isSection(key)) {
        unusedKeys.push(key)
      } else if (isSettingKey(key)) {
        const checked = isBlank(pair.value) ? { value: DEFAULT_SETTINGS[key] } : checkNode(document, key, pair.value)
        if ('cause' in checked) problems.push({ key, line, cause: checked.cause })
        else values[key] = checked.value
      } else if (isMap(pair.value)) {
        readSection(pair.value, `${key}.`)
      } else if (!isBlank(pair.value)) {
        const example = SETTING_KEYS.find((known) => known.startsWith(`${key}.`))
        problems.push({ key, line, cause: `must be a section of keys, such as ${example}` })
      }
    }
  }

  if (problems.length === 0 && isMap(document.contents)) readSection(document.contents, '')
  else if (problems.length === 0 && !isBlank(document.contents)) {
    problems.push({
      key: null,
      line: lineOf(document.contents),
      cause: 'the file must hold keys, such as "enabled: true"',
    })
  }
  return { values: { ...DEFAULT_SETTINGS, ...values } as Settings, problems, unusedKeys }
}

function isBlank(node: unknown): boolean {
  return node === null || (isScalar(node) && node.value === null)
}

function checkNode(document: Document, key: SettingKey, node: unknown): ReturnType<typeof checkSetting> {
  try {
    return checkSetting(key, isNode(node) ? node.toJS(document) : node)
  } catch (error) {
    // An unquoted `*.log` is the usual way here: YAML reads it as a reference to an anchor.
    const detail = error instanceof Error ? error.message : String(error)
    return { cause: `cannot be read (${detail}). Put a pattern that starts with * in quotes` }
  }
}

/** The same file with one value changed, and its comments, layout and line endings kept. */
export function withSetting(text: string, key: SettingKey, value: SettingValue): string {
  const document: Document = parseDocument(text)
  const path = key.split('.')
  if (!isMap(document.contents)) document.contents = document.createNode({})
  // A key that was written with dots is edited where it stands.
  const target = document.has(key) ? [key] : path
  for (let depth = 1; depth < target.length; depth++) {
    const section = target.slice(0, depth)
    if (!isMap(document.getIn(section, true))) document.setIn(section, document.createNode({}))
  }
  const old = document.getIn(target, true)
  const node = document.createNode(value)
  if (isNode(old)) Object.assign(node, { comment: old.comment, commentBefore: old.commentBefore })
  document.setIn(target, node)
  const edited = document.toString({ lineWidth: 0 })
  return text.includes('\r\n') ? edited.replace(/\r?\n/g, '\r\n') : edited
}
