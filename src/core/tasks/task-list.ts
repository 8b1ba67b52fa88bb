import { BelayError } from '../../shared/errors.ts'
import type { Task, TaskStatus } from '../../shared/tasks.ts'
import type { Project } from '../project/project.ts'
import type { Root } from '../project/root.ts'

type ReportedStatus = Exclude<TaskStatus, 'blocked' | 'stalled'>

interface StoredTask extends Task {
  readonly status: ReportedStatus
  /** Whether it has counted towards the task trigger, which it does once. */
  readonly counted: boolean
}

function readAll(project: Project): StoredTask[] {
  const rows = project.state.sql.prepare('SELECT task FROM tasks ORDER BY position').all()
  return rows.map(({ task }) => JSON.parse(String(task)) as StoredTask)
}

function store(project: Project, task: StoredTask): void {
  const upsert = 'INSERT INTO tasks (id, task) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET task = excluded.task'
  project.state.sql.prepare(upsert).run(task.id, JSON.stringify(task))
}

function present({ id, title, status, source, blocked_by, note }: StoredTask, all: readonly StoredTask[]): Task {
  const waits =
    status === 'pending' && all.some((other) => blocked_by.includes(other.id) && other.status !== 'completed')
  return { id, title, status: waits ? 'blocked' : status, source, blocked_by, note }
}

function unknownTask(id: string): BelayError {
  return new BelayError('not_found', `There is no task ${id}.`, '`belay tasks` lists them.')
}

export function listTasks(project: Project): Task[] {
  const all = readAll(project)
  return all.map((task) => present(task, all))
}

export function addTask(
  project: Project,
  input: { title: string; id?: string | undefined; blocked_by?: readonly string[] | undefined },
): Task {
  const added = project.state.transaction(() => {
    const all = readAll(project)
    const highest = all.reduce((most, task) => Math.max(most, Number(/^T-(\d+)$/.exec(task.id)?.[1] ?? 0)), 0)
    const { title, id = `T-${String(highest + 1).padStart(3, '0')}`, blocked_by = [] } = input
    if (all.some((task) => task.id === id))
      throw new BelayError('refused', `There already is a task ${id}.`, 'Choose another id.')
    const unknown = blocked_by.find((blocker) => !all.some((task) => task.id === blocker))
    if (unknown !== undefined) throw unknownTask(unknown)
    const task: StoredTask = { id, title, status: 'pending', source: 'belay', blocked_by, note: null, counted: false }
    store(project, task)
    return present(task, all)
  })
  project.journal.changed()
  return added
}

export function moveTask(
  project: Project,
  root: Root,
  input: { id: string; status: ReportedStatus; note?: string | undefined },
): Task {
  const moved = project.state.transaction(() => {
    const all = readAll(project)
    const task = all.find(({ id }) => id === input.id)
    if (!task) throw unknownTask(input.id)
    const counts = input.status === 'completed' && !task.counted
    const updated = { ...task, status: input.status, note: input.note ?? task.note, counted: task.counted || counts }
    store(project, updated)
    if (counts) root.tasksCounted.set(root.tasksCounted.get() + 1)
    return present(updated, all)
  })
  project.journal.changed()
  return moved
}
