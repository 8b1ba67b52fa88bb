import { mkdirSync, readFileSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { BelayError, toReport } from '../../shared/errors.ts'
import { DEFAULT_SETTINGS } from '../../shared/settings.ts'
import { replaceFile } from '../files/durable.ts'
import { isGone, lstatOrNull, realPath, relativeInside } from '../files/paths.ts'
import { decodeText } from '../files/text.ts'
import { parseSettings, type ParsedSettings } from './parse-settings.ts'

export const PROJECT_SETTINGS_PATH = 'config/auto_checkpoint.yaml'

const LARGEST_BYTES = 256 * 1024

export interface SettingsFile extends ParsedSettings {
  readonly text: string
}

function unusable(cause: string): SettingsFile {
  return { text: '', values: DEFAULT_SETTINGS, problems: [{ key: null, line: null, cause }], unusedKeys: [] }
}

/** Null if there is no such file. An unchanged file gives `earlier` back, without parsing. */
export function readSettingsFile(file: string, earlier: SettingsFile | null): SettingsFile | null {
  try {
    const stats = statSync(file, { throwIfNoEntry: false })
    if (!stats) return null
    if (!stats.isFile()) return unusable('it is not an ordinary file')
    if (stats.size > LARGEST_BYTES) return unusable(`the file is larger than ${LARGEST_BYTES / 1024} KB`)
    const text = decodeText(readFileSync(file))
    return text !== '' && text === earlier?.text ? earlier : { text, ...parseSettings(text) }
  } catch (error) {
    return isGone(error) ? null : unusable(`the file cannot be read (${toReport(error).message})`)
  }
}

/** `owner` is the folder that the file must really be in: a cloned repository can make `config` a link to anywhere. */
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
