import type { Command } from 'commander'
import type { Task, TaskStatus } from '../../shared/tasks.ts'
import { examples, notEmpty } from '../options.ts'
import type { Reply, Runner, Session } from '../session.ts'
import { headings, table } from '../terminal/layout.ts'
import { bold, cyan, dim, green, plain, prose, red, yellow, type Lines } from '../terminal/text.ts'
import { announceCheckpoint } from './checkpoints.ts'

interface NewTaskOptions {
  readonly id?: string
  readonly blockedBy?: string[]
}

const STATUS_LABELS: Readonly<Record<TaskStatus, string>> = {
  pending: 'pending',
  blocked: yellow('blocked'),
  in_progress: cyan('in progress'),
  stalled: red('stalled'),
  failed: red('failed'),
  completed: green('completed'),
}

const MOVES = [
  { name: 'start', status: 'in_progress', description: 'mark a task as in progress' },
  { name: 'done', status: 'completed', description: 'mark a task as completed' },
  { name: 'fail', status: 'failed', description: 'mark a task as failed' },
] as const

function taskRow({ id, title, status, blocked_by, note }: Task): Lines {
  const remarks = [status === 'blocked' ? `waits for ${blocked_by.join(', ')}` : '', note ?? ''].filter(Boolean)
  const remark = remarks.length > 0 ? ` ${dim(`(${prose(remarks.join('; '))})`)}` : ''
  return [plain(id), STATUS_LABELS[status], prose(title) + remark]
}

function taskReply(task: Task): Reply {
  return { json: task, text: table([taskRow(task)]) }
}

async function add({ call, dir }: Session, title: string, { id, blockedBy = [] }: NewTaskOptions): Promise<Reply> {
  return taskReply(await call('tasks.add', { dir, title, blocked_by: blockedBy, ...(id === undefined ? {} : { id }) }))
}

async function list({ call, dir }: Session): Promise<Reply> {
  const tasks = await call('tasks.list', { dir })
  if (tasks.length === 0) return { json: tasks, text: ['No tasks yet. `belay task add TITLE` adds one.'] }
  return { json: tasks, text: table([headings('ID', 'STATUS', 'TITLE'), ...tasks.map(taskRow)]) }
}

async function startStage({ call, dir }: Session, name: string): Promise<Reply> {
  const result = await call('stages.start', { dir, name })
  return { json: result, text: [`Stage ${bold(prose(result.stage))} has started.`] }
}

async function completeStage({ call, dir }: Session, name: string): Promise<Reply> {
  const result = await call('stages.complete', { dir, name })
  const saved = result.checkpoint
    ? announceCheckpoint(result.checkpoint)
    : dim('No checkpoint was taken: the stage trigger, or every automatic save, is switched off.')
  return { json: result, text: [`Stage ${bold(prose(result.stage))} is complete.`, saved] }
}

function collectIds(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(',').map((id) => id.trim())].filter(Boolean)
}

export function addTaskCommands(program: Command, run: Runner): void {
  const task = program
    .command('task')
    .description('add a task, or start, finish or fail one')
    .addHelpText(
      'after',
      examples([
        ['belay task add "Write the parser" --id T1', 'a task with an id of your own'],
        ['belay task add "Test it" --blocked-by T1', 'one that waits for it'],
        ['belay task done T1', 'every fifth takes a checkpoint'],
      ]),
    )

  task
    .command('add')
    .description('add a task')
    .argument('<title>', 'what is to be done', notEmpty)
    .option('--id <id>', 'an id of your own', notEmpty)
    .option('--blocked-by <id,...>', 'the tasks that must be completed first', collectIds)
    .action((title: string, options: NewTaskOptions) => run((session) => add(session, title, options)))

  for (const { name, status, description } of MOVES) {
    task
      .command(name)
      .description(description)
      .argument('<id>', 'an id from `belay tasks`', notEmpty)
      .option('--note <text>', 'a remark to keep with the task')
      .action((id: string, { note }: { note?: string }) =>
        run(async ({ call, dir }) =>
          taskReply(await call('tasks.move', { dir, id, status, ...(note?.trim() ? { note } : {}) })),
        ),
      )
  }

  program
    .command('tasks')
    .description('list the tasks')
    .action(() => run(list))

  const stage = program
    .command('stage')
    .description('start a stage of the work, or complete it')
    .addHelpText('after', examples([['belay stage complete design', 'takes a milestone, which clean-up leaves alone']]))
  stage
    .command('start')
    .description('name the stage that the next checkpoints belong to')
    .argument('<name>', 'the stage', notEmpty)
    .action((name: string) => run((session) => startStage(session, name)))
  stage
    .command('complete')
    .description('complete a stage, and take a milestone checkpoint')
    .argument('<name>', 'the stage', notEmpty)
    .action((name: string) => run((session) => completeStage(session, name)))
}
