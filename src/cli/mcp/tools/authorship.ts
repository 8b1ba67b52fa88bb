import { z } from 'zod'
import { usageError } from '../../terminal/exit-codes.ts'
import { paragraphs } from '../../terminal/layout.ts'
import { plain, shortened } from '../../terminal/text.ts'
import { blameView, searchView } from '../../views/authorship.ts'
import { pathsInRoot } from './project-scope.ts'
import { defineTool, dir, type Tool } from './tool.ts'

/** These keep a result under the size at which agents truncate it. */
const MOST_LINES = 150
const LINE_CHARACTERS = 120
const MOST_RESULTS = 40

const blame = defineTool({
  name: 'blame',
  title: 'Who wrote each line',
  description:
    'Shows who last changed each line of a file: an agent, with its turn and prompt, or someone outside any agent. ' +
    `It gives ${MOST_LINES} lines at a time. Secrets and git-ignored files are never shown.`,
  effect: 'reads',
  input: z.strictObject({
    path: z.string().min(1).describe("A file, relative to the project's folder."),
    from_line: z.int().positive().default(1).describe('The first line to show.'),
    dir,
  }),
  async run({ path: named, from_line }, { call, dir }) {
    const [path] = pathsInRoot((await call('root.status', { dir })).path, [named])
    if (!path) throw usageError(`${named} is the whole project.`, 'Name one file in it.')
    const found = await call('files.blame', { dir, path })
    if (found.private) return [`${plain(path)} is secret or git-ignored: content not shown.`]
    const total = found.lines.length
    if (from_line > Math.max(total, 1)) throw usageError(`${path} ends at line ${total}.`, 'Give a lower `from_line`.')
    const next = from_line + MOST_LINES
    const lines = found.lines
      .slice(from_line - 1, next - 1)
      .map((line) => ({ ...line, text: shortened(line.text.slice(0, 10 * LINE_CHARACTERS), LINE_CHARACTERS) }))
    const rest = next <= total ? [`The file has ${total} lines. Go on with \`from_line\` ${next}.`] : []
    return paragraphs(blameView({ ...found, lines }), rest)
  },
})

const search = defineTool({
  name: 'search',
  title: 'Search prompts and saved versions',
  description:
    'Finds the prompts and replies that hold a text, and where it came into or left a file, newest first, with a ' +
    'snapshot that still holds it. Use it to find deleted code. Secrets and git-ignored files are not searched.',
  effect: 'reads',
  input: z.strictObject({
    text: z.string().describe('Taken literally. Case counts only if it has a capital letter.'),
    limit: z.int().min(1).max(MOST_RESULTS).default(10).describe('The most prompts, and the most versions, to show.'),
    dir,
  }),
  async run({ text, limit }, { call, dir }) {
    return searchView(
      await call('history.search', { dir, text, limit, skip_private: true }),
      ({ snapshot_id }) =>
        snapshot_id === null
          ? 'No snapshot has it now.'
          : `Saved in ${plain(snapshot_id)}. Give that id and this path to \`diff\` or \`restore_plan\`.`,
      'Raise `limit`, or search for a longer text.',
    )
  },
})

export const AUTHORSHIP_TOOLS: readonly Tool[] = [blame, search]
