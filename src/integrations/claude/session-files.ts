import { basename, dirname, join } from 'node:path'
import {
  findSession,
  inPhase,
  newSession,
  sessionKey,
  storeSession,
  type AgentSession,
  type ContextUse,
  type Phase,
} from '../../core/activity/sessions/sessions.ts'
import { dropPromptCardIfListed } from '../../core/activity/tasks/agent-cards.ts'
import { cardsOfList } from '../../core/activity/tasks/cards.ts'
import { DAY_MS, HOUR_MS } from '../../core/base/clock.ts'
import { userHome } from '../../core/base/home.ts'
import type { Project } from '../../core/content/project/project.ts'
import { Registry } from '../../core/content/project/registry.ts'
import type { SessionFiles } from '../common/definition.ts'
import { amount, fields, text, type Fields } from '../common/fields.ts'
import { lastRows, namesIn, readJson, statsOf } from '../common/foreign-files.ts'
import { followTaskFolder } from '../common/task-folder.ts'
import { claudeCompactsAt, claudeTask } from './events.ts'

export const sessions: SessionFiles = {
  contextUse,
  endsInInterrupt,
  unreportedEnds: (transcript) => {
    const atMs = interruptedAtMs(transcript)
    return atMs === null ? {} : { turn: { state: 'interrupted', atMs } }
  },
  withStatus,
  follower: taskFollower,
}

function contextUse(row: Fields, { compacts_at }: AgentSession): ContextUse | undefined {
  const { model, usage } = fields(row.message)
  const limit = compacts_at ?? claudeCompactsAt(/-[34]-/.test(String(model)) ? 200_000 : undefined)
  if (row.subtype === 'compact_boundary') return { tokens: amount(fields(row.compactMetadata).postTokens) ?? 0, limit }
  if (row.type !== 'assistant' || row.isSidechain === true || model === '<synthetic>' || !usage) return undefined
  const parts = ['input_tokens', 'cache_creation_input_tokens', 'cache_read_input_tokens']
  return { tokens: parts.reduce((sum, part) => sum + (amount(fields(usage)[part]) ?? 0), 0), limit }
}

const isInterrupt = ({ type, message }: Fields): boolean =>
  type === 'user' && /(?:^|"text":)"\[Request interrupted by user/.test(JSON.stringify(fields(message).content ?? ''))

const lastMessages = (transcript: string): IteratorObject<Fields> =>
  lastRows(transcript, 16 * 1024).filter(({ type }) => type === 'user' || type === 'assistant')

/** Pressing Esc, or denying a call, fires no hook, and leaves only a line in the transcript. */
function endsInInterrupt(transcript: string): boolean {
  return lastMessages(transcript).take(1).some(isInterrupt)
}

/** The user's next prompt, or a command such as `/exit`, may already follow that line. */
function interruptedAtMs(transcript: string): number | null {
  const row = lastMessages(transcript).find((one) => one.type === 'assistant' || isInterrupt(one))
  if (!row || !isInterrupt(row)) return null
  const atMs = Date.parse(text(row.timestamp) ?? '')
  if (!Number.isNaN(atMs)) return atMs
  return endsInInterrupt(transcript) ? (statsOf(transcript)?.mtimeMs ?? null) : null
}

/** A transcript is `<config>/projects/<folder>/<session>.jsonl`. */
function configFolderOf(project: Project, session?: AgentSession): string {
  const projects = session?.transcript ? dirname(dirname(session.transcript)) : ''
  if (basename(projects) === 'projects') return dirname(projects)
  return project.env.CLAUDE_CONFIG_DIR || join(userHome(project.env), '.claude')
}

/** Each running Claude Code keeps a status file, and deletes it when it exits. */
function statusFiles(configFolder: string): Fields[] {
  const folder = join(configFolder, 'sessions')
  return namesIn(folder)
    .filter((name) => name.endsWith('.json'))
    .map((name) => readJson(join(folder, name)) ?? { isUnreadable: true })
}

function withStatus(project: Project, session: AgentSession, nowMs: number): AgentSession {
  const files = statusFiles(configFolderOf(project, session))
  const file = files.find(({ sessionId }) => sessionId === session.id)
  if (!file) {
    const hasExited = session.has_status_file && !files.some(({ isUnreadable }) => isUnreadable)
    return hasExited ? inPhase({ ...session, has_status_file: false }, { kind: 'ended' }, nowMs) : session
  }
  const seen = session.has_status_file ? session : { ...session, has_status_file: true }
  // In a session with hooks, the status file counts only if it is newer than the last change of phase.
  const isCurrent = session.prompt === null || (amount(file.statusUpdatedAt) ?? 0) >= session.phase_since_ms
  const hasBackgroundWork = session.running.some(({ id }) => id === '')
  const phases: Readonly<Record<string, Phase>> = {
    busy: { kind: 'working' },
    waiting: { kind: 'needs_input', what: text(file.waitingFor) === 'permission prompt' ? 'permission' : 'an answer' },
    idle:
      hasBackgroundWork || session.phase.kind === 'interrupted'
        ? session.phase
        : { kind: session.phase.kind === 'needs_input' ? 'interrupted' : 'idle' },
  }
  const phase = Object.hasOwn(phases, String(file.status)) ? phases[String(file.status)] : undefined
  return isCurrent && phase ? inPhase(seen, phase, nowMs) : seen
}

const IGNORED_AFTER_MS = 7 * DAY_MS
const POLL_DORMANT_EVERY_MS = 30_000

/** The session behind a task list, if it works in this project. `foreign` is final; `unknown` may not be. */
function ownerOf(project: Project, config: string, list: string): AgentSession | 'foreign' | 'unknown' {
  const known =
    findSession(project, sessionKey('claude', list)) ??
    findSession(project, cardsOfList(project, `claude/${list}`).at(-1)?.session ?? null)
  if (known) return known

  const projects = join(config, 'projects')
  const transcript = namesIn(projects)
    .map((name) => join(projects, name, `${list}.jsonl`))
    .find(statsOf)
  // The folder's name is the launch path with dashes, which is ambiguous, so it is the last resort.
  const dashed = (path: string): string => path.replace(/[^a-z0-9]/gi, '-')
  const cwd =
    text(statusFiles(config).find(({ sessionId }) => sessionId === list)?.cwd) ??
    (transcript && text(lastRows(transcript, 256 * 1024).find((row) => text(row.cwd))?.cwd)) ??
    project.roots().find(({ path }) => transcript && dashed(path) === basename(dirname(transcript)))?.path
  if (cwd === undefined) return 'unknown'
  if (new Registry(project.home).find(cwd)?.registration.id !== project.id) return 'foreign'
  return storeSession(project, {
    ...newSession(project, project.rootAt(cwd), 'claude', list),
    transcript: transcript ?? null,
  })
}

/** Follows Claude Code's task files, which need no hooks. It deletes them seconds after the last is completed. */
function taskFollower(project: Project): () => void {
  const nextPollMs = new Map<string, number>()
  return () => {
    const config = configFolderOf(project)
    for (const list of namesIn(join(config, 'tasks'))) {
      if ((nextPollMs.get(list) ?? 0) > Date.now()) continue
      const path = join(config, 'tasks', list)
      const ageMs = Date.now() - (statsOf(path)?.mtimeMs ?? 0)
      const owner = ageMs > IGNORED_AFTER_MS ? 'unknown' : ownerOf(project, config, list)
      const hasTasks = typeof owner === 'object' && readTasks(project, path, list, owner)
      if (owner === 'foreign') nextPollMs.set(list, Infinity)
      else if (!hasTasks && ageMs > (owner === 'unknown' ? POLL_DORMANT_EVERY_MS : HOUR_MS))
        nextPollMs.set(list, Date.now() + POLL_DORMANT_EVERY_MS)
    }
  }
}

function readTasks(project: Project, path: string, list: string, session: AgentSession): boolean {
  const reporter = { source: 'claude', root: session.root, session: session.key } as const
  const hasTasks = followTaskFolder(project, { path, list, reporter, read: claudeTask })
  if (hasTasks) dropPromptCardIfListed(project, session)
  return hasTasks
}
