import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isoTime } from '../../src/core/base/clock.ts'
import { tryLock } from '../../src/core/base/state/lock.ts'
import { projectLayout } from '../../src/core/content/project/layout.ts'
import { fileAt, readFolder, writeFolder, type FileEntry, type TreeRef } from '../../src/core/content/store/folder.ts'
import type { PackWriter } from '../../src/core/content/store/pack-writer.ts'
import { Store } from '../../src/core/content/store/store.ts'
import { changesOfTurn, putChanges } from '../../src/core/content/turns/changes.ts'
import { TurnDatabase } from '../../src/core/content/turns/turn-database.ts'
import { addStep, addTurn, stepsOf, turnByNumber } from '../../src/core/content/turns/turns.ts'
import type { Belay } from './belay.ts'

const FILES = 200
/** Every 25th turn changes this file, which is three times as long as the others. */
export const BUSY_FILE = 'src/part-0/file-0.ts'

const pathOf = (file: number): string => `src/part-${file % 10}/file-${file}.ts`
/** The name that only this turn writes. */
export const nameFrom = (turn: number): string => `valueOfTurn${turn}X`

interface Edit {
  readonly path: string
  readonly text: string
}

function firstFiles(): Map<string, string[]> {
  const linesOf = (file: number): string[] =>
    Array.from({ length: file === 0 ? 450 : 150 }, (_, at) => `export const item${at} = compute(${file}, ${at})\n`)
  return new Map(Array.from({ length: FILES }, (_, file) => [pathOf(file), linesOf(file)]))
}

/** Each turn rewrites one line of a file, and adds one elsewhere in it. */
function* editsOf(turns: number): Generator<Edit> {
  const files = firstFiles()
  for (let turn = 1; turn <= turns; turn++) {
    const path = turn % 25 === 0 ? BUSY_FILE : pathOf(1 + (turn % (FILES - 1)))
    const lines = files.get(path) ?? []
    lines[(turn * 7919) % lines.length] = `export const changed${turn} = compute(${turn})\n`
    lines.splice((turn * 104_729) % lines.length, 0, `export const ${nameFrom(turn)} = ${turn}\n`)
    yield { path, text: lines.join('') }
  }
}

const firstEdits = (): Edit[] => Array.from(firstFiles(), ([path, lines]) => ({ path, text: lines.join('') }))

function write(dir: string, { path, text }: Edit): void {
  mkdirSync(dirname(join(dir, path)), { recursive: true })
  writeFileSync(join(dir, path), text)
}

function withFile(objects: PackWriter, tree: TreeRef, [name = '', ...below]: string[], file: FileEntry): TreeRef {
  const { entries, leftOut } = readFolder(objects, tree)
  const old = entries.get(name)
  const entry = old?.type === 'folder' ? { ...old, ref: withFile(objects, old.ref, below, file) } : file
  return writeFolder(objects, { entries: new Map(entries).set(name, entry), leftOut })
}

/**
 * A project with this many turns. The first goes through the hooks. The rest are modelled on it and written in one
 * batch, each with its own snapshot, step and change, since hooks for each would take minutes.
 */
export async function buildTurns(belay: Belay, dir: string, turns: number): Promise<void> {
  const [first, ...rest] = editsOf(turns)
  if (!first) throw new Error('There must be a turn.')
  for (const edit of firstEdits()) write(dir, edit)
  await belay.serve()
  const { id } = await belay.call('projects.add', { dir })
  belay.command(dir, 'connect claude --yes')
  belay.event(dir, { hook_event_name: 'UserPromptSubmit', prompt: 'Begin' })
  belay.hook(dir, 'npm run generate', () => write(dir, first))
  belay.event(dir, { hook_event_name: 'Stop', last_assistant_message: 'Done.' })
  await belay.settle()
  await belay.stop()

  const layout = projectLayout(belay.home, id)
  const [store, database] = [new Store(layout.store, layout.cache), new TurnDatabase(layout.store)]
  const [lock, [snapshot]] = [tryLock(layout.writeLock), store.snapshots()]
  const [turn, [step], [change]] = [turnByNumber(database, 1), stepsOf(database, 1), changesOfTurn(database, 1)]
  if (!lock || !snapshot || !turn || !step || !change) throw new Error('The first turn was not recorded.')
  await store.write(lock, ({ objects, put }) =>
    database.transaction(() => {
      let { tree } = snapshot
      for (const [index, { path, text }] of rest.entries()) {
        const [number, sequence] = [index + 2, snapshot.record.sequence + index + 1]
        const atMs = (turn.ended_ms ?? turn.started_ms) + number / 10
        const before = fileAt(objects, tree, path)
        if (!before) throw new Error(`${path} was not saved.`)
        const after = { ...before, oid: objects.add('blob', Buffer.from(text)) }
        const base = tree
        tree = withFile(objects, tree, path.split('/'), after)
        const name = `${snapshot.metadata.id.replace(/-\d+$/, '')}-${sequence}`
        const metadata = { ...snapshot.metadata, id: name, timestamp: isoTime(atMs) }
        put({ ...snapshot, tree, base, metadata, record: { ...snapshot.record, sequence } })
        const { n } = addTurn(database, {
          ...turn,
          id: `${turn.id}-${number}`,
          started_ms: atMs,
          ended_ms: atMs,
          prompt: `Add a value to ${path}, and keep the tests passing (${number})`,
          before_sequence: sequence - 1,
        })
        const own = { turn: n, step: addStep(database, { ...step, turn: n }).n }
        const candidates = change.candidates.map((candidate) => ({ ...candidate, ...own }))
        const { n: _, ...model } = change
        putChanges(database, [{ ...model, ...own, candidates, sequence, at_ms: atMs, path, before, after }])
      }
    }),
  )
  lock.release()
  store.close()
  database.close()
  for (const edit of new Map(rest.map((each) => [each.path, each])).values()) write(dir, edit)
}

/** The same history as a packed git repository, with a commit for each turn. */
export function buildCommits(folder: string, turns: number, env: NodeJS.ProcessEnv): void {
  const commit = (edits: readonly Edit[], at: number): string =>
    `commit refs/heads/main\ncommitter Bench <bench@example.com> ${1_700_000_000 + at} +0000\ndata 5\nTurn\n` +
    edits.map(({ path, text }) => `M 644 inline ${path}\ndata ${text.length}\n${text}\n`).join('')
  const input = [firstEdits(), ...Array.from(editsOf(turns), (edit) => [edit])].map(commit).join('')
  execFileSync('git', ['init', '-q', '--bare', '-b', 'main', folder], { env })
  execFileSync('git', ['fast-import', '--quiet'], { cwd: folder, env, input })
  execFileSync('git', ['gc', '-q'], { cwd: folder, env })
  execFileSync('git', ['repack', '-adfq'], { cwd: folder, env })
}
