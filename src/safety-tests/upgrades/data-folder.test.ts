import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { extract } from 'tar'
import { describe, expect, test } from 'vitest'
import { FORMAT_VERSION } from '../../core/content/store/format.ts'
import { Engine } from '../../testing/engine.ts'
import { describeTree, git } from '../../testing/files.ts'

// `node scripts/make-data-fixture.js` makes the fixture of the current format. Those of released formats never change.
const FIXTURES = join(import.meta.dirname, 'fixtures')
const FORMATS = Array.from({ length: FORMAT_VERSION }, (_, index) => index + 1)

async function unpack(format) {
  const expected = JSON.parse(readFileSync(join(FIXTURES, `format-${format}.json`), 'utf8'))
  const engine = new Engine()
  engine.nowMs = Date.parse(expected.made_at)
  mkdirSync(engine.env.BELAY_HOME)
  await extract({ file: join(FIXTURES, `format-${format}.tar.gz`), cwd: engine.env.BELAY_HOME, strict: true })
  return { engine, expected }
}

describe.each(FORMATS)('a data folder in format %i', (format) => {
  test('lists every snapshot, and restores each exactly', async () => {
    const { engine, expected } = await unpack(format)
    const all = expected.roots.flatMap(({ snapshots }) => snapshots.map(({ metadata }) => metadata))
    const kinds = 'baseline autosave manual stage_completion destructive_op pre_restore chunk_approved'.split(' ')
    expect(all.map(({ trigger }) => trigger)).toEqual(expect.arrayContaining(kinds))
    expect([all.some(({ loss }) => loss), all.some(({ pinned }) => pinned)]).toEqual([true, true])

    for (const { path, snapshots } of expected.roots) {
      engine.dir = path
      expect(await engine.list({ all: true })).toMatchObject(snapshots.map(({ metadata }) => metadata))
      for (const { metadata, tree } of snapshots) {
        const to = join(engine.base, metadata.id)
        await engine.restore(metadata.id, { to })
        expect(describeTree(to), metadata.id).toEqual(tree)
        const { changes } = await engine.call('checkpoints.show', { id: metadata.id })
        if (metadata.kind === 'checkpoint' && metadata.trigger !== 'baseline')
          expect(changes, metadata.id).toHaveLength(metadata.files_changed)
      }
    }
    expect(engine.fsck()).toBe('')
  })

  test('keeps its cards, sessions, chunk records, losses and settings', async () => {
    const { engine, expected } = await unpack(format)
    engine.dir = expected.roots[0].path
    expect(await engine.call('board.get')).toMatchObject({ tasks: expected.tasks, agents: expected.sessions })
    expect(expected.sessions).not.toEqual([])
    expect(await engine.call('settings.get')).toMatchObject({ values: expected.settings })
    const { chunks } = await engine.call('chunks.list', { task: 'T1' })
    expect(chunks).toMatchObject(expected.chunks.chunks ?? expected.chunks)
    expect(await engine.call('chunks.record', { id: chunks[0].checkpoint_id })).toMatchObject({
      taskState: { taskId: 'T1' },
    })
    const { id } = (await engine.list()).find(({ loss }) => loss)
    expect(await engine.call('checkpoints.lost', { id })).toContainEqual(expect.stringMatching(/^data/))
    // Version 0.1 did not note whether the files came back, so `belay recover` must not pick such a loss by itself.
    expect(await engine.call('losses.list')).toEqual([])
    const { files } = await engine.call('losses.show', { id })
    expect(files).toContainEqual(expect.objectContaining({ path: expect.stringMatching(/^data/), snapshot_id: id }))
    expect((await engine.call('activity.list')).filter(({ level }) => level === 'error')).toEqual([])
  })

  test("brings back git's history, and goes on saving it", async () => {
    const { engine, expected } = await unpack(format)
    const projects = join(engine.env.BELAY_HOME, 'projects')
    const folder = join(projects, readdirSync(projects)[0])
    const registration = join(folder, 'project.json')
    writeFileSync(registration, readFileSync(registration, 'utf8').replaceAll('/tmp/belay-fixture', engine.base))
    const { id, head } = expected.roots[0].snapshots[0].metadata
    await engine.restore(id)
    await engine.call('git_history.restore', { names: [] })
    expect(git(engine.dir, 'rev-parse', 'HEAD', 'shop-feature').trim().split('\n')).toEqual([head, head])
    git(engine.dir, 'fsck', '--strict')
    git(engine.dir, 'add', 'run.sh')
    const { saved, problem } = await engine.call('git_history.get')
    expect([saved.map(({ name }) => name), problem]).toEqual([['main', 'shop-feature', 'staged'], null])
    git(join(folder, 'history.git'), 'fsck', '--strict')
  })

  test('goes on taking saves, restores and clean-up', async () => {
    const { engine, expected } = await unpack(format)
    const projects = join(engine.env.BELAY_HOME, 'projects')
    const registration = join(projects, readdirSync(projects)[0], 'project.json')
    writeFileSync(registration, readFileSync(registration, 'utf8').replaceAll('/tmp/belay-fixture', engine.base))
    const { snapshots } = expected.roots[0]
    for (const { metadata, tree } of snapshots) {
      await engine.restore(metadata.id)
      expect(engine.tree(), metadata.id).toEqual(tree)
    }
    engine.write({ 'new.txt': 'after the upgrade' })
    await engine.call('checkpoints.delete', { id: (await engine.checkpoint()).id })
    await engine.tidy()
    await engine.restore(snapshots[0].metadata.id)
    expect(engine.tree()).toEqual(snapshots[0].tree)
    expect(engine.fsck()).toBe('')
  })
})

test('a data folder in format 2 keeps its turns, with what they changed', async () => {
  const { engine, expected } = await unpack(2)
  engine.dir = expected.roots[0].path
  const { id, reply, before_id } = (await engine.call('turns.list')).find(({ prompt }) => prompt === 'Add a note')
  expect([reply, before_id]).toEqual(['Added.', expect.any(String)])
  expect(await engine.call('turns.show', { id })).toMatchObject({
    changes: [{ path: 'note.txt', added: 1 }],
    missing: [],
  })
  expect(await engine.call('store.verify')).toMatchObject({ ok: true })
  expect(git(engine.store, 'grep', '-h', '', 'refs/turns/content')).toContain('By the agent')
})
