import { expect, test } from 'vitest'
import { changesOfPath } from '../../core/content/turns/changes.ts'
import { turnByNumber } from '../../core/content/turns/turns.ts'
import { linesOf, PATHS, RandomDay } from './random-day.ts'

const FIRST_SEED = Number(process.env.BELAY_SOAK_SEED ?? 1)
const SEEDS = Array.from({ length: Number(process.env.BELAY_SOAK_RUNS ?? 2) }, (_, index) => FIRST_SEED + index)
const MOVES = 110

function checkAuthors({ engine: { project }, writes, log }) {
  const nameOf = ({ kind, turn }) => (kind === 'agent' ? turnByNumber(project.turns, turn).prompt : kind)
  for (const path of PATHS) {
    const expected = writes.filter((write) => write.path === path).map(({ author }) => author)
    const found = changesOfPath(project.turns, project.mainRoot.id, path).map(nameOf)
    expect(found, `The authors of ${path}, after\n${log.join('\n')}\n`).toEqual(expected)
  }
}

const without = (all, others) => all.filter((line) => !others.includes(line))

/** The lines that a file should hold once a turn's writes are taken out, in any order. */
function linesAfterUndo(now, own) {
  const added = own.flatMap(({ before, after }) => without(linesOf(after), linesOf(before)))
  const removed = own.flatMap(({ before, after }) => without(linesOf(before), linesOf(after)))
  return without([...linesOf(now), ...removed], added).toSorted()
}

/** The lines that a write added or removed, and the line on each side. */
function linesAround({ before, after }) {
  const [from, to] = [linesOf(before), linesOf(after)]
  const near = (all, others) =>
    all.filter((_, at) => without(all.slice(Math.max(0, at - 1), at + 2), others).length > 0)
  return [...near(from, to), ...near(to, from)]
}

/** Only someone else's later write can be in the way: one at the same place, or where the whole file came or went. */
function mayConflict(ofPath, own) {
  const since = ofPath.slice(ofPath.indexOf(own[0]))
  const others = without(since, own)
  if (since.some(({ before, after }) => before === null || after === null)) return others.length > 0
  const ownLines = own.flatMap(linesAround)
  return others.flatMap(linesAround).some((line) => ownLines.includes(line))
}

async function checkUndo(day, { id, prompt }) {
  const { engine, writes } = day
  const contents = () => Object.fromEntries(PATHS.map((path) => [path, day.read(path)]))
  const before = contents()
  const request = { action: 'revert_turns', turns: [id] }
  const { revert } = await engine.call('restore.plan', { request })
  const { undo } = await engine.call('restore.apply', { request })
  const after = contents()

  for (const path of PATHS) {
    const ofPath = writes.filter((write) => write.path === path)
    const own = ofPath.filter(({ author }) => author === prompt)
    const story = ofPath.map((write) => {
      const [from, to] = [linesOf(write.before), linesOf(write.after)]
      return `${write.author}: -[${without(from, to).join()}] +[${without(to, from).join()}]`
    })
    const message = `Undoing ${prompt} in ${path}, after\n${story.join('\n')}\n`
    const isShared = ofPath.some(({ sharedBy }) => sharedBy.includes(prompt))
    const isInConflict = revert.conflicts.some((conflict) => conflict.path === path)
    expect(revert.shared.includes(path), message).toBe(isShared)
    if (isInConflict) expect(mayConflict(ofPath, own), message).toBe(true)
    if (isInConflict || own.length === 0 || (isShared && after[path] === before[path])) {
      expect(after[path], message).toBe(before[path])
      continue
    }
    const [old, fresh] = [linesOf(before[path]), linesOf(after[path])]
    expect(fresh.toSorted(), message).toEqual(linesAfterUndo(before[path], own))
    expect(without(fresh, without(fresh, old)), message).toEqual(without(old, without(old, fresh)))
    if (ofPath.slice(-own.length).every((write) => own.includes(write)))
      expect(after[path], message).toBe(own[0].before)
  }
  if (undo !== null && PATHS.some((path) => after[path] !== before[path])) await engine.undo()
  expect(contents()).toEqual(before)
}

test.each(SEEDS)('on random day %i, each change has its author and each turn can be undone', async (seed) => {
  const day = await RandomDay.begin(seed)
  await day.run(MOVES)
  checkAuthors(day)
  const turns = await day.engine.call('turns.list')
  const authors = turns.filter(({ prompt }) => day.writes.some(({ author }) => author === prompt))
  expect(authors.length).toBeGreaterThan(0)
  for (const turn of authors) await checkUndo(day, turn)
})
