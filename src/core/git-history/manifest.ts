import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { BelayError } from '../../shared/errors.ts'
import { LOSS_CAUSES, TIP_KINDS } from '../../shared/git-history.ts'
import { replaceFile, toJson } from '../files/durable.ts'
import { unlessGone } from '../files/paths.ts'
import type { Project } from '../project/project.ts'

export const FORMAT_VERSION = 1

const oid = z.string().regex(/^[0-9a-f]{40,64}$/)
const tip = z.object({
  kind: z.enum(TIP_KINDS),
  /** A full ref name; `stash@{N}`; `HEAD`; or `worktrees/NAME/HEAD`. */
  ref: z.string(),
  oid,
  /** What an annotated tag points at, and otherwise `oid`. */
  target: oid,
  message: z.string(),
  symref: z.string().optional(),
})
const setting = z.tuple([z.string(), z.string()])
const manifest = z.object({
  format_version: z.literal(FORMAT_VERSION),
  object_format: z.string(),
  saved_at: z.string(),
  /** Tells this `.git` folder from one that takes its place. */
  identity: z.string(),
  stamp: z.string(),
  /** The ref that is checked out, or null if HEAD is detached. */
  head: z.string().nullable(),
  /** Remotes and upstreams, as git config. */
  settings: z.array(setting),
  /** Those of a replaced repository, for as long as something of it is kept. */
  former_settings: z.array(setting),
  is_partial: z.boolean(),
  tips: z.array(tip),
  lost: z.array(tip.extend({ at: z.string(), cause: z.enum(LOSS_CAUSES) })),
})

export type Manifest = z.infer<typeof manifest>
export type Tip = z.infer<typeof tip>
export type LostTip = Manifest['lost'][number]
export type Setting = z.infer<typeof setting>

export const historyFolder = (project: Project): string => join(project.layout.folder, 'history.git')

export function readManifest(folder: string): Manifest | null {
  const text = unlessGone(() => readFileSync(join(folder, 'belay.json'), 'utf8'))
  if (text === null) return null
  if (Number(/"format_version":\s*(\d+)/.exec(text)?.[1]) > FORMAT_VERSION)
    throw new BelayError('newer_format', 'A newer Belay saved this git history.', 'Upgrade Belay.')
  try {
    return manifest.parse(JSON.parse(text))
  } catch (cause) {
    const hint = `Stock git can still read ${folder}. Move it aside to start afresh.`
    throw new BelayError('damaged', 'The list of saved git history is damaged.', hint, { cause })
  }
}

/** The refs are for stock git. One renamed file holds them all, so a kill leaves no lock behind. */
export function writeManifest(folder: string, saved: Manifest): void {
  const storedRef = ({ kind, ref, oid: id }: Tip): string =>
    ref.startsWith('refs/') ? ref : `refs/belay/${kind}/${id}`
  const lines = new Set([
    ...saved.tips.map((one) => `${one.oid} ${storedRef(one)}\n`),
    ...saved.lost.map((one) => `${one.oid} refs/belay/lost/${one.oid}\n`),
  ])
  replaceFile(join(folder, 'packed-refs'), [...lines].join(''))
  replaceFile(join(folder, 'belay.json'), toJson(saved))
}

export const everyOid = (saved: Pick<Manifest, 'tips' | 'lost'> | null): string[] => [
  ...new Set([...(saved?.tips ?? []), ...(saved?.lost ?? [])].map((one) => one.oid)),
]
