import { z } from 'zod'
import { counted } from '../../../shared/format.ts'
import type { Metadata } from '../../../shared/snapshots.ts'
import { plain, prose, shortened } from '../../terminal/text.ts'
import { savesSentence } from '../../views/projects.ts'
import { describeChangeSize } from '../../views/snapshots.ts'
import { defineTool, dir } from './tool.ts'

export const checkpoint = defineTool({
  name: 'checkpoint',
  title: 'Take a checkpoint',
  description:
    "Saves the project's files as they are now, untracked and git-ignored ones included, so that they can be " +
    'restored later. It changes no file and makes no commit.',
  effect: 'adds',
  input: z.strictObject({
    description: z.string().max(10_000).optional().describe('What state the work is in, in a few words.'),
    dir,
  }),
  async run({ description }, { call, dir }) {
    const saved = await call('checkpoints.create', { dir, description })
    const { problems } = await call('project.summary', { dir })
    const unsaved = problems.flatMap(({ kind, message }) => (kind === 'left_out' ? message : []))
    return [
      `Saved ${saved.id}. It holds ${counted(saved.files_total, 'file')}, with ${saved.files_changed} changed since the checkpoint before.`,
      ...[...saved.warnings, ...unsaved].map((warning) => `warning: ${prose(warning)}`),
    ]
  },
})

const MAX_SUMMARY_LENGTH = 200

function describeSnapshot(snapshot: Metadata): string {
  const { id, timestamp, trigger, description, reason, warnings } = snapshot
  const words = [description || reason, ...warnings.map((warning) => `warning: ${warning}`)]
  return [
    plain(id),
    timestamp,
    trigger,
    describeChangeSize(snapshot),
    ...words.map((text) => shortened(prose(text), MAX_SUMMARY_LENGTH)),
  ].join(' | ')
}

export const list = defineTool({
  name: 'list',
  title: 'List checkpoints',
  description:
    "Lists the project's checkpoints, newest first: id, time, trigger, changes since the one before, and reason. " +
    'A `destructive_op` checkpoint holds the files as they were just before something deleted or overwrote them.',
  effect: 'reads',
  input: z.strictObject({
    all: z.boolean().optional().describe('Add the autosaves between checkpoints, which can be restored too.'),
    limit: z.number().int().min(1).max(200).default(20).describe('How many to show.'),
    dir,
  }),
  async run({ all, limit }, { call, dir }) {
    const snapshots = await call('checkpoints.list', { dir, all })
    if (snapshots.length === 0) return ['There is no checkpoint yet. `checkpoint` takes one.']
    const hidden = snapshots.length - limit
    return [
      ...snapshots.slice(0, limit).map(describeSnapshot),
      ...(hidden > 0 ? [`${counted(hidden, 'older one')} not shown. A higher \`limit\` shows more.`] : []),
    ]
  },
})

export const pause = defineTool({
  name: 'pause',
  title: 'Pause or resume automatic saves',
  description:
    "Pauses or resumes Belay's automatic saves for the whole project. While they are paused, nothing is saved " +
    'before a destructive command. Pause only when the user asks for it.',
  effect: 'risks',
  input: z.strictObject({ paused: z.boolean().describe('True pauses automatic saves, and false resumes them.') }),
  async run({ paused }, { call, dir }) {
    return [savesSentence(await call('project.pause', { dir, paused }))]
  },
})
