import { z } from 'zod'
import { AGENTS } from '../../../shared/agents.ts'
import { paragraphs } from '../../terminal/layout.ts'
import { shortened } from '../../terminal/text.ts'
import { turnDetail, turnTable } from '../../views/turns.ts'
import { changesAndPatch } from './diff.ts'
import { pathsInRoot } from './project-scope.ts'
import { offerRestore } from './restore.ts'
import { defineTool, dir, paths, type Tool } from './tool.ts'

/** This keeps a result under the size at which agents truncate it. */
const LONGEST_TEXT = 2000

const id = z.string().min(1).describe('An id from `turns`, or `last`: the newest turn that changed files.')

const turns = defineTool({
  name: 'turns',
  title: 'List prompts',
  description: "Lists this project's turns, newest first: each prompt with its agent and how much it changed.",
  effect: 'reads',
  input: z.strictObject({
    agent: z.enum(AGENTS).optional().describe("Only this agent's."),
    limit: z.int().min(1).max(100).default(20).describe('How many.'),
    dir,
  }),
  async run({ agent, limit }, { call, dir }) {
    const found = await call('turns.list', { dir, agent, limit })
    return found.length > 0 ? turnTable(found) : ['No prompts are recorded here.']
  },
})

const turnShow = defineTool({
  name: 'turn_show',
  title: 'Show a prompt',
  description: 'Shows one turn: its prompt, reply, session, changed files and steps.',
  effect: 'reads',
  input: z.strictObject({ id, dir }),
  async run({ id }, { call, dir }) {
    const turn = await call('turns.show', { dir, id })
    const [prompt = null, reply = null] = [turn.prompt, turn.reply].map((text) => text && shortened(text, LONGEST_TEXT))
    const next = turn.changes.length > 0 ? ['`turn_diff` shows its changes, and `undo_plan` plans to undo them.'] : []
    return paragraphs(turnDetail({ ...turn, prompt, reply }), next)
  },
})

const turnDiff = defineTool({
  name: 'turn_diff',
  title: 'Show what a prompt changed',
  description:
    "A unified diff of a turn's own changes, without what others did meanwhile. Long output is cut. Secrets and " +
    'git-ignored files are named, but their content is never shown.',
  effect: 'reads',
  input: z.strictObject({
    id,
    paths: paths.describe("Only these files or folders, relative to the project's folder."),
    dir,
  }),
  async run({ id, paths }, { call, dir }) {
    const turn = await call('turns.show', { dir, id })
    const patch = () => call('turns.patch', { dir, id: turn.id, binary: false })
    return changesAndPatch(turn.changes, pathsInRoot(turn.root, paths), patch)
  },
})

const undoPlan = defineTool({
  name: 'undo_plan',
  title: 'Plan to undo prompts',
  description:
    "Shows what undoing some turns, or a whole session, would change. Everyone else's work stays, in the same file " +
    'too. It returns the token that `restore` needs, and changes no file.',
  effect: 'reads',
  input: z.strictObject({
    turns: z.array(id).max(1000).optional().describe('The turns to undo.'),
    session: z.string().min(1).optional().describe("A session's id from `turn_show`, to undo all of its turns."),
    paths: paths.describe('Only these files or folders.'),
    except: paths.describe('Files or folders to leave as they are.'),
    include_shared: paths.describe('Files that someone else may have changed at the same time, to undo anyway.'),
    dir,
  }),
  async run({ turns = [], session, ...lists }, context) {
    const { call, dir } = context
    const { path: root } = await call('root.status', { dir })
    // Resolve `last` now, so that a newer turn cannot replace the one that was shown.
    const ids = turns.includes('last') ? [(await call('turns.show', { dir, id: 'last' })).id] : []
    return offerRestore(context, {
      action: 'revert_turns',
      turns: [...ids, ...turns.filter((turn) => turn !== 'last')],
      session,
      paths: pathsInRoot(root, lists.paths),
      except: pathsInRoot(root, lists.except),
      include_shared: pathsInRoot(root, lists.include_shared),
    })
  },
})

export const TURN_TOOLS: readonly Tool[] = [turns, turnShow, turnDiff, undoPlan]
