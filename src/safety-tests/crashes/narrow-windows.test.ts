import { chmodSync, statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Sandbox } from '../../cli/testing/sandbox.ts'
import { Engine } from '../../testing/engine.ts'
import { describeTree, git } from '../../testing/files.ts'
import { expectRestores, expectVerified } from './scene.ts'

// Moments that are too short for a sample of faults or kills to be sure of hitting.

/** Kills the command just after the first call to one `fs` function whose arguments mention `text`. */
function dyingAfter(name, text) {
  const code = `
    import fs from 'node:fs'
    import { syncBuiltinESMExports } from 'node:module'
    const real = fs.${name}
    fs.${name} = (...args) => {
      real(...args)
      if (args.join().includes('${text}')) process.kill(process.pid, 'SIGKILL')
    }
    syncBuiltinESMExports()`
  return { env: { NODE_OPTIONS: `--import="data:text/javascript,${encodeURIComponent(code)}"` } }
}

test.for([['restore', '--finish'], ['undo']])(
  'a read-only folder that a killed restore had unlocked is locked again by %s',
  async (recovery) => {
    const box = new Sandbox()
    chmodSync(box.path('src'), 0o555)
    await box.json('add')
    const original = describeTree(box.project)
    box.write({ 'src/b.txt': 'edited\n' })
    const edited = describeTree(box.project)
    expect((await box.runAt(dyingAfter('renameSync', 'src/b.txt'), 'restore', 'latest', '--yes')).code).toBeNull()

    await box.json(...recovery, '--yes')
    expect(describeTree(box.project)).toEqual(recovery[0] === 'undo' ? edited : original)
    chmodSync(box.path('src'), 0o755)
  },
)

test('a private project that a killed restore was bringing back is private once that is finished', async () => {
  const box = new Sandbox()
  chmodSync(box.project, 0o700)
  await box.json('add')
  box.remove('.')
  const place = { ...dyingAfter('renameSync', 'shop/a.txt'), cwd: box.base }
  expect((await box.runAt(place, '-C', box.project, 'restore', 'latest', '--yes')).code).toBeNull()

  await box.json('restore', '--finish', '--yes')
  expect(statSync(box.project).mode & 0o777).toBe(0o700)
})

test('the content of a checkpoint goes even if its delete is killed just after the ref', async () => {
  const box = await Sandbox.added()
  box.write({ 'a.txt': 'secret\n' })
  const { id, git_tag } = await box.json('checkpoint')
  const { store } = await box.json('show', id)
  const secret = git(store, 'rev-parse', `${git_tag}:a.txt`)
  box.write({ 'a.txt': 'public\n' })
  expect((await box.runAt(dyingAfter('rmSync', 'refs/tags'), 'delete', id, '--yes')).code).toBeNull()

  await box.json('checkpoint')
  expect(git(store, 'cat-file', '--batch-all-objects', '--batch-check')).not.toContain(secret)
})

test('packs that fail to close after a compaction are not used again', async () => {
  const engine = await Engine.added({ 'a.txt': 'one' })
  const [baseline] = await engine.list()
  const original = engine.tree()
  engine.write({ 'a.txt': 'two' })
  await engine.call('checkpoints.delete', { id: (await engine.checkpoint()).id })
  const old = [...engine.project.store.objects.packs]
  for (const pack of old) {
    const close = pack.close.bind(pack)
    pack.close = () => {
      close()
      throw Object.assign(new Error('EIO: injected fault, close'), { code: 'EIO' })
    }
  }
  await engine.call('store.compact')

  expect(engine.project.store.objects.packs.filter((pack) => old.includes(pack))).toEqual([])
  await expectVerified(engine)
  await expectRestores(engine, baseline.id, original)
})
