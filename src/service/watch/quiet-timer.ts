const QUIET_MS = 2000
const LONGEST_WAIT_MS = 30_000

/** Fires after a quiet spell, so that a save does not land in the middle of an edit. Endless activity only delays it. */
export class QuietTimer {
  readonly #fire: () => void
  #quiet: NodeJS.Timeout | undefined
  #limit: NodeJS.Timeout | undefined

  constructor(fire: () => void) {
    this.#fire = () => {
      this.cancel()
      fire()
    }
  }

  get isWaiting(): boolean {
    return this.#quiet !== undefined
  }

  touch(): void {
    this.#quiet = this.#quiet?.refresh() ?? setTimeout(this.#fire, QUIET_MS)
    this.#limit ??= setTimeout(this.#fire, LONGEST_WAIT_MS)
  }

  cancel(): void {
    clearTimeout(this.#quiet)
    clearTimeout(this.#limit)
    this.#quiet = this.#limit = undefined
  }
}
