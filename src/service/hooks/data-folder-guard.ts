import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { getLogger } from '@logtape/logtape'
import type { ToolCall } from '../../core/activity/sessions/agent-event.ts'
import { DAY_MS } from '../../core/base/clock.ts'
import { discard } from '../../core/base/files/durable.ts'
import type { Environment } from '../../core/base/home.ts'
import { waitForLock } from '../../core/base/state/lock.ts'
import { projectLayout } from '../../core/content/project/layout.ts'
import { Registry, type Registration } from '../../core/content/project/registry.ts'
import { shortHash } from '../../core/content/project/worktrees.ts'
import type { DataFolderNews } from '../../core/upkeep/data-loss.ts'
import { RescueCopies, type RescueCopy } from '../../core/upkeep/rescue-copies.ts'
import { BelayError, toReport } from '../../shared/errors.ts'

const log = getLogger(['belay', 'service'])

/** How long to keep a copy whose command never reports its end. It may wait all night for the user's permission. */
const KEPT_FOR_MS = DAY_MS
/** A lone `&`, which leaves a command running after its shell has ended. */
const IN_BACKGROUND = /(?<![&<>|])&(?![&>])/

/** What the guard needs of the service. */
interface ServiceAccess {
  readonly list: () => Registration[]
  readonly close: (projectId: string) => Promise<void>
  /** Opens the project if need be. */
  readonly tell: (registration: Registration, news: DataFolderNews) => Promise<unknown>
}

interface GuardedCall {
  readonly owner: string
  readonly call: ToolCall
  /** The paths that it may destroy. */
  readonly threatened: readonly string[]
  /** The projects that it runs in or reaches into. */
  readonly projects: readonly Registration[]
  readonly deadlineAtMs: number
}

/** Keeps a copy of the data folder while a command threatens it, and deals with its loss. */
export class DataFolderGuard {
  readonly #home: string
  readonly #service: ServiceAccess
  readonly #registry: Registry
  readonly #copies: RescueCopies
  #repairing: Promise<void> | undefined
  #failure: BelayError | null = null
  #hasCopies = false

  constructor(home: string, env: Environment, service: ServiceAccess) {
    this.#home = home
    this.#service = service
    this.#registry = new Registry(home)
    this.#copies = new RescueCopies(home, env)
  }

  /** Why projects that a copy holds could not be brought back. */
  get failure(): BelayError | null {
    return this.#failure
  }

  /** Copies the data folder if the call threatens it: in parallel with `saves`, and then again for what they saved. */
  async copyAround<T>(saves: Promise<T>, pending: GuardedCall): Promise<T> {
    const { owner, call, threatened, projects, deadlineAtMs } = pending
    if (!this.#copies.areNeededBefore(threatened)) return saves.finally(() => this.updateCopies())
    const saved = Promise.allSettled([saves])
    const ids = projects.map(({ id }) => id)
    const tell = (news: DataFolderNews): void => {
      for (const project of projects.length > 0 ? projects : this.#registry.list()) void this.#tell(project, news)
    }
    const warn = (cause: string): void => tell({ type: 'no_copy', cause })
    const late = setTimeout(warn, Math.max(0, deadlineAtMs - Date.now()), 'It was not finished in time.')
    try {
      const avoided = [...threatened, ...this.#registry.roots().map(({ path }) => path)]
      const copy = await this.#copies.create(owner, call.id, avoided, ids)
      clearTimeout(late)
      if (!copy.isWhole) tell({ type: 'partial_copy' })
      if (call.effect.type === 'shell' && IN_BACKGROUND.test(call.effect.command)) this.#copies.markGoesOn(copy)
      await saved
      if (Date.now() < deadlineAtMs) await this.#copies.update(copy, ids)
    } catch (error) {
      clearTimeout(late)
      warn(toReport(error).message)
    }
    return saves
  }

  /** Removes the copies made for one ended call, or for all of `owner`'s. Call `repair` first. Never fails. */
  release(owner: string, ended?: { readonly id: string; readonly goesOn: boolean }): void {
    const copies = this.#copies
    try {
      for (const copy of copies.list()) {
        if (copy.owner !== shortHash(owner) || (ended && copy.call !== shortHash(ended.id))) continue
        if (ended?.goesOn) copies.markGoesOn(copy)
        else if (!copies.goesOn(copy)) this.#removeUnlessNeeded(copy)
      }
    } catch (error) {
      log.error('A copy of the data folder could not be removed: {message}', { ...toReport(error) })
    }
  }

  forget(projectId: string): void {
    this.#copies.forget(projectId)
  }

  /** Takes what the user has deleted out of the copies. */
  async copyAfresh(projectId: string): Promise<void> {
    this.#copies.forget(projectId)
    for (const copy of this.#copies.list()) await this.#copies.update(copy, [projectId])
  }

  isDeleted(projectId: string): boolean {
    const { store } = projectLayout(this.#home, projectId)
    return !existsSync(join(store, 'config')) && !existsSync(join(store, 'objects'))
  }

  /** Restores deleted projects from a copy, reports those that have none, and keeps copies up to date. Never fails. */
  repair(): Promise<void> {
    return (this.#repairing ??= this.#repair()
      .catch((error: unknown) => log.error('The data folder could not be mended: {message}', { ...toReport(error) }))
      .finally(() => (this.#repairing = undefined)))
  }

  async updateCopies(): Promise<void> {
    if (this.#hasCopies) await this.repair()
  }

  async #repair(): Promise<void> {
    const copies = this.#copies.list()
    this.#hasCopies = copies.length > 0
    if (this.#copies.lostProjects(copies).size > 0) await this.#bringBack(copies)
    this.#failure = null
    const deleted = this.#service.list().filter(({ id }) => this.isDeleted(id))
    // A deletion that is still under way may have reached a project since the copies were looked at.
    const held = this.#copies.lostProjects(deleted.length > 0 ? copies : [])
    for (const registration of deleted) if (!held.has(registration.id)) await this.#startAfresh(registration)
    for (const copy of copies) {
      if (Date.now() - copy.takenAtMs > KEPT_FOR_MS) this.#removeUnlessNeeded(copy)
      // Its command may be waiting for permission while other work is saved.
      else if (this.#copies.isBehind(copy)) await this.#copies.update(copy, [])
    }
  }

  async #bringBack(copies: readonly RescueCopy[]): Promise<void> {
    try {
      const run = join(this.#home, 'run')
      mkdirSync(run, { recursive: true, mode: 0o700 })
      const lock = await waitForLock(join(run, 'rescue.lock'))
      try {
        for (const [id, copy] of this.#copies.lostProjects(copies)) {
          // Close it first: an open project would go on writing to deleted files.
          await this.#service.close(id)
          await this.#copies.bringBack(copy, id)
          const registration = this.#registry.get(id)
          const copyAgeMs = Date.now() - copy.takenAtMs
          if (registration?.registered) void this.#tell(registration, { type: 'brought_back', copyAgeMs })
        }
      } finally {
        lock.release()
      }
    } catch (error) {
      const { message, hint } = toReport(error)
      const cause = `Belay's data folder was deleted, and its copy in ${copies[0]?.folder} cannot be put back: ${message}`
      throw (this.#failure = new BelayError('io', cause, hint))
    }
  }

  async #startAfresh({ id, path }: Registration): Promise<void> {
    await this.#service.close(id)
    discard(projectLayout(this.#home, id).store)
    void this.#tell(this.#registry.add(path), { type: 'gone' })
  }

  #removeUnlessNeeded(copy: RescueCopy): void {
    if (this.#copies.lostProjects([copy]).size === 0) this.#copies.remove(copy)
  }

  async #tell(registration: Registration, news: DataFolderNews): Promise<void> {
    try {
      await this.#service.tell(registration, news)
    } catch (error) {
      log.error('{path} could not be told of {type}: {message}', { ...registration, ...news, ...toReport(error) })
    }
  }
}
