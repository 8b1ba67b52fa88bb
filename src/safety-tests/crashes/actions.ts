import { join } from 'node:path'
import { readFile, sinkInto } from '../../core/content/scan/read-file.ts'
import { mergeSmallPacks } from '../../core/content/store/compaction.ts'
import { PackWriter } from '../../core/content/store/pack-writer.ts'

const save = ({ call }) => call('checkpoints.create', { description: 'Cut short' })
const restore = ({ call }, { target }) => call('restore.apply', { request: { action: 'restore', id: target } })

/** The work that is cut short. Each takes an engine, in this process or in one that is about to be killed. */
export const ACTIONS = {
  save,
  restore,

  /** A checkpoint falls off the list, an autosave ages out, and a checkpoint is deleted. */
  async retention({ call, opened }, { unpinned, doomed }) {
    await call('checkpoints.pin', { id: unpinned, pinned: false })
    await opened.chores.tidy()
    return call('checkpoints.delete', { id: doomed })
  },

  /** Both kinds: small packs are joined, then the store is rewritten without a deleted checkpoint's content. */
  async compaction({ opened }) {
    await mergeSmallPacks(opened.project)
    await opened.chores.tidy()
  },

  /** One large file is sealed into bulk packs as it is read, and the save then reads another. */
  async 'save in pieces'(engine) {
    const { path, store, layout } = engine.opened.project
    const writer = new PackWriter(store.objects, layout.folder)
    try {
      await readFile(join(path, 'sealed.bin'), sinkInto(writer, { pause: () => writer.seal() }))
      await writer.seal()
    } finally {
      writer.dispose()
    }
    return save(engine)
  },

  'restore in pieces': restore,

  /** The first save into a store of format 1. */
  migration: save,
}

export const isRestore = (work) => ACTIONS[work] === restore
export const hasLargeFiles = (work) => work.endsWith('pieces') || work === 'migration'
