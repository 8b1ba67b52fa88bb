import type { Project } from '../project/project.ts'
import { saveHistory } from './save.ts'
import { pathsToWatch, stampOf } from './stamp.ts'

/** Saves git's history in the background when refs change. */
export class HistoryFollower {
  readonly #project: Project
  readonly #signal: AbortSignal
  #watched: readonly string[] = []
  #stamp: string | null = null
  #saving: Promise<unknown> = Promise.resolve()
  #waiting = 0

  constructor(project: Project, signal: AbortSignal) {
    this.#project = project
    this.#signal = signal
  }

  /** Costs a few stats when nothing has changed. */
  poll(): void {
    if (this.#waiting === 0 && stampOf(this.#watched) !== this.#stamp) void this.save()
  }

  async save(): Promise<void> {
    this.#waiting += 1
    // What cannot even be listed is tried again at the next poll.
    this.#saving = this.#saving.then(() => this.#saveNow()).catch(() => undefined)
    await this.#saving
    this.#waiting -= 1
  }

  async drained(): Promise<void> {
    await this.#saving
  }

  async #saveNow(): Promise<void> {
    const project = this.#project
    if (this.#signal.aborted || project.offSwitch() !== null) return
    const isFirst = this.#stamp === null
    const watchedBefore = this.#watched.length
    try {
      this.#watched = pathsToWatch(project.path)
      this.#stamp = stampOf(this.#watched)
    } finally {
      await saveHistory(project, { signal: this.#signal })
    }
    // Views offer the history as soon as `.git` goes, and stop when it returns.
    if (!isFirst && watchedBefore !== this.#watched.length) project.journal.changed()
  }
}
