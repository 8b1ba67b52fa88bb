import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { isRestoreTemporary } from '../../core/base/files/durable.ts'
import { fileAt, lookUp } from '../../core/content/store/folder.ts'
import { git } from '../../testing/files.ts'
import { isRestore } from './actions.ts'
import { expectRestores, expectVerified } from './scene.ts'

const kindOf = (entry) => entry?.split(' ')[0]
const without = (tree, isDropped) => Object.fromEntries(Object.entries(tree).filter(([path]) => !isDropped(path)))

/**
 * What must hold after work was cut short. `answer` is what the caller got, if it got one.
 * Returns whether a restore was left half done. `recovery` says what is then done about it.
 */
export async function checkAftermath(scene, work, { answer, recovery }) {
  await expectVerified(scene)
  const wasInterrupted = isRestore(work) && (await checkRestore(scene, answer, recovery))
  expect(scene.tree(), 'the project').toEqual(scene.before)

  const listed = await scene.list({ all: true })
  const acknowledged = new Map(scene.acknowledged)
  if (/^(save|migration)/.test(work) && answer) expect(listed.map(({ id }) => id)).toContain(answer.id)
  // Acknowledged or not, what is listed holds today's content, but for a file that it says it could not read.
  for (const { id } of listed.filter(({ reason }) => reason === 'Cut short'))
    acknowledged.set(id, without(scene.before, unreadableIn(scene, id)))
  acknowledged.set((await scene.checkpoint()).id, scene.before)
  if (work === 'migration') checkMigration(scene)
  if (scene.secret) await checkCleanUp(scene)
  for (const [id, tree] of acknowledged) await expectRestores(scene, id, tree)
  return wasInterrupted
}

/** The next save has finished the migration, and the large file has the id that it had. */
function checkMigration({ project: { store }, ids }) {
  const [newest, old] = [store.snapshots()[0], store.snapshots().find(({ metadata }) => metadata.id === ids.target)]
  expect(git(store.folder, 'config', 'belay.formatVersion')).toBe('2')
  expect(readFileSync(join(store.folder, 'whole-blobs'), 'utf8').match(/ 9000000\n/g)).toHaveLength(2)
  expect(fileAt(store.objects, newest.tree, 'large.bin')).toEqual(fileAt(store.objects, old.tree, 'large.bin'))
}

function unreadableIn({ project: { store } }, id) {
  const { tree } = store.snapshots().find(({ metadata }) => metadata.id === id)
  return (path) => lookUp(store.objects, tree, path)?.reason === 'unreadable'
}

async function checkRestore(scene, answer, recovery) {
  const { before } = scene
  const target = scene.acknowledged.get(scene.ids.target)
  const now = scene.tree()
  for (const path of Object.keys({ ...before, ...target, ...now })) {
    if (kindOf(now[path]) === 'folder' || isRestoreTemporary(path.split('/').at(-1))) continue
    const isSwap = kindOf(before[path]) !== kindOf(target[path])
    expect([before[path], target[path], ...(isSwap ? [undefined] : [])], path).toContain(now[path])
  }

  const { interrupted_restore } = await scene.call('root.status')
  if (answer) {
    expect(interrupted_restore).toBe(false)
    const isUnreadable = unreadableIn(scene, answer.undo)
    const isKept = (path) => isUnreadable(path) || answer.kept.some((kept) => `${path}/`.startsWith(`${kept.path}/`))
    expect(without(now, isKept), 'after the restore').toEqual(without(target, isKept))
  } else if (!interrupted_restore) {
    // It had not begun to write, or had written everything.
    expect([before, target]).toContainEqual(now)
    if (now['a.txt'] === before['a.txt']) return false
  } else if (recovery === 'finish') {
    await scene.call('restore.apply', { request: { action: 'finish' } })
    expect(scene.tree(), 'after finishing').toEqual(target)
  }
  await scene.undo()
  expect(await scene.call('root.status')).toMatchObject({ interrupted_restore: false })
  return interrupted_restore
}

/** The next clean-up does what was left undone: a deleted checkpoint's content goes, and so do leftovers. */
async function checkCleanUp(scene) {
  const isDeleted = !(await scene.list({ all: true })).some(({ id }) => id === scene.ids.doomed)
  const { nowMs } = scene
  // A failed compaction is tried again after an hour.
  scene.advanceMinutes(61)
  await scene.tidy()
  scene.nowMs = nowMs
  expect(scene.project.store.objects.has(scene.secret), "the doomed checkpoint's content").toBe(!isDeleted)
  expect(await scene.call('turns.show', { id: 'last' })).toMatchObject({ files_changed: 1, missing: [] })
  expect(readdirSync(scene.project.layout.folder)).not.toContain('repack')
}
