import { expect, test } from 'vitest'
import { decide } from './decide.ts'

const label = (trigger, reason = trigger) => ({ trigger, reason })
const [manual, destructive, preRestore] = ['manual', 'destructive_op', 'pre_restore'].map((trigger) => label(trigger))
const [lines, time, baseline] = ['file_changes', 'time_elapsed', 'baseline'].map((trigger) => label(trigger))
const beforeLs = label('autosave', 'Before `ls`')

const QUIET = {
  asked: undefined,
  autosave: undefined,
  baseline: undefined,
  due: [],
  isFolderGone: false,
  hasChanged: false,
  hasSwitched: false,
  loss: 'none',
  followsRestore: false,
  onlyIfLost: false,
  isLastShareable: false,
}
const changed = { hasChanged: true }
const gone = { hasChanged: true, isFolderGone: true }

test.each([
  ['nothing has changed', {}, 'nothing'],
  ['a command is about to run on saved files', { autosave: beforeLs }, 'nothing'],
  ['a small change', changed, 'autosave: Autosave'],
  ['a small change before a command', { ...changed, autosave: beforeLs }, 'autosave: Before `ls`'],
  ['the first save', { ...changed, baseline, due: [lines] }, 'checkpoint: baseline'],
  ['the first save, asked for', { ...changed, baseline, asked: destructive }, 'checkpoint: destructive_op'],
  ['a request with no change', { asked: manual }, 'checkpoint: manual'],
  ['a trigger with no new change', { due: [time] }, 'checkpoint: time_elapsed'],
  ['two triggers', { ...changed, due: [time, lines] }, 'checkpoint: file_changes'],
  ['a request and a trigger of equal risk', { ...changed, asked: manual, due: [lines] }, 'checkpoint: manual'],
  ['a switch that changed no file', { hasSwitched: true }, 'autosave: After switching branches'],
  ['a switch and a trigger', { ...changed, hasSwitched: true, due: [time] }, 'checkpoint: time_elapsed'],
  ['a switch with a mass deletion', { ...changed, hasSwitched: true, loss: 'mass' }, 'autosave: After a mass deletion'],
  ['a mass deletion and a trigger', { ...changed, loss: 'mass', due: [lines] }, 'autosave: After a mass deletion'],
  ['a small loss and a trigger', { ...changed, loss: 'some', due: [lines] }, 'autosave: Autosave'],
  ['a request during a deletion', { ...changed, loss: 'mass', asked: manual }, 'checkpoint: manual'],
  ['a restore and a trigger', { ...changed, followsRestore: true, due: [lines] }, 'autosave: After a restore'],
  ['a restore that changed nothing', { followsRestore: true, due: [time] }, 'nothing'],
  ['a look for losses that finds none', { ...changed, onlyIfLost: true, due: [lines] }, 'nothing'],
  ['a look for losses that finds one', { ...changed, onlyIfLost: true, loss: 'some' }, 'autosave: Autosave'],
  ['a second command on the same files', { asked: destructive, isLastShareable: true }, 'share: destructive_op'],
  [
    'a second command on other files',
    { ...changed, asked: destructive, isLastShareable: true },
    'checkpoint: destructive_op',
  ],
  ['a manual checkpoint after a command', { asked: manual, isLastShareable: true }, 'checkpoint: manual'],
  ['the folder is gone', { ...gone, loss: 'mass', due: [time] }, 'nothing'],
  ['a request while the folder is gone', { ...gone, asked: manual }, 'refuse'],
  ['a first save with no folder', { ...gone, baseline }, 'refuse'],
  ['a restore of a folder that is gone', { ...gone, asked: preRestore }, 'checkpoint: pre_restore'],
])('%s', (_, situation, expected) => {
  const decision = decide({ ...QUIET, ...situation })
  expect('label' in decision ? `${decision.kind}: ${decision.label.reason}` : decision.kind).toBe(expected)
})
