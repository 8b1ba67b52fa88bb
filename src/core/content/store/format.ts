import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { BelayError } from '../../../shared/errors.ts'
import { discard, moveIntoPlace, replaceFile, syncFolder, temporaryPath } from '../../base/files/durable.ts'
import { unlessGone } from '../../base/files/paths.ts'
import { damagedStore } from './objects.ts'
import type { PackReader } from './pack-reader.ts'
import { findWholeBlobs, WHOLE_BLOBS_FILE, writeWholeBlobs } from './whole-blobs.ts'

export const FORMAT_VERSION = 2

const VERSION_LINE = /^(\s*formatVersion\s*=\s*)(\d+)(?=\s*$)/im

// Turns off fsck's checks of `.gitmodules`, since a saved one is the user's content.
const SKIPPED_CHECKS = ['Parse', 'Name', 'Url', 'Path', 'Update', 'Large'].map(
  (check) => `\tgitmodules${check} = ignore`,
)

const CONFIG = `[core]
\trepositoryformatversion = 0
\tbare = true
\tbigFileThreshold = 8m
[gc]
\tauto = 0
[fsck]
${SKIPPED_CHECKS.join('\n')}
[belay]
\tformatVersion = ${FORMAT_VERSION}
`

/** Builds the store aside and renames it into place, so that a store that exists is whole. */
export function createStore(folder: string, projectPath: string): void {
  if (existsSync(folder)) return
  const draft = temporaryPath(dirname(folder))
  try {
    for (const inside of ['objects/pack', 'refs/tags', 'refs/heads', 'refs/autosaves']) {
      mkdirSync(join(draft, inside), { recursive: true })
    }
    const files = {
      HEAD: 'ref: refs/heads/main\n',
      config: CONFIG,
      description: `${projectPath}\n`,
      [WHOLE_BLOBS_FILE]: '',
    }
    for (const [name, content] of Object.entries(files)) writeFileSync(join(draft, name), content, { flush: true })
    moveIntoPlace(draft, folder)
    syncFolder(dirname(folder))
  } catch (error) {
    discard(draft)
    // Another process may have won the race.
    if (!existsSync(folder)) throw error
  }
}

/** The project's path as the store recorded it, for rebuilding a lost registration. */
export function describedPath(folder: string): string | null {
  return unlessGone(() => readFileSync(join(folder, 'description'), 'utf8'))?.replace(/\n$/, '') ?? null
}

export function describeStore(folder: string, projectPath: string): void {
  replaceFile(join(folder, 'description'), `${projectPath}\n`)
}

const readConfig = (folder: string): string => unlessGone(() => readFileSync(join(folder, 'config'), 'utf8')) ?? ''

/** Brings a store to this format. The version goes last, so a migration that is cut off is simply made again. */
export function migrateStore(folder: string, packs: readonly PackReader[]): void {
  if (requireKnownFormat(folder) === FORMAT_VERSION) return
  writeWholeBlobs(join(folder, WHOLE_BLOBS_FILE), findWholeBlobs(packs))
  const config = readConfig(folder).replace(VERSION_LINE, (_, start: string) => start + FORMAT_VERSION)
  replaceFile(join(folder, 'config'), config, { mode: 0o644 })
}

/** Returns the store's format version. */
export function requireKnownFormat(folder: string): number {
  const version = Number(VERSION_LINE.exec(readConfig(folder))?.[2])
  if (Number.isNaN(version)) throw damagedStore(`${join(folder, 'config')} names no format version`)
  if (version > FORMAT_VERSION) {
    throw new BelayError(
      'newer_format',
      `A newer Belay wrote this project's store (format ${version}; this version reads ${FORMAT_VERSION}). It was left untouched.`,
      'Upgrade Belay to open it.',
    )
  }
  return version
}
