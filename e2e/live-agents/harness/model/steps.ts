export interface ToolCall {
  readonly tool: string
  /** Codex's free-form tools take a string. */
  readonly input: string | Readonly<Record<string, unknown>>
  /** For Codex. */
  readonly namespace?: string
}

/** One reply of the model. One with no call ends the turn. */
export interface Step {
  readonly call?: ToolCall
  readonly text?: string
  /** The size of the context to report, from this reply on. */
  readonly tokens?: number
  readonly delayMs?: number
  /** Refuses the request with this status instead. */
  readonly httpError?: number
  /** The replies for the subagent that this call starts, whose conversation is known by its prompt. */
  readonly subagent?: { readonly prompt: string; readonly steps: readonly Step[] }
  /** `{{name}}` in the call becomes the first group of this pattern's last match in the conversation so far. */
  readonly captures?: Readonly<Record<string, string>>
}

export interface ModelScript {
  readonly steps?: readonly Step[]
  /** The replies to requests that offer no tools, such as a one-shot summary or a session's title. */
  readonly sideSteps?: readonly Step[]
}
