import type { Author, Turn } from './turns.ts'

export const LONGEST_SEARCH_CHARACTERS = 1000

export interface BlameLine {
  /** From 1. */
  readonly line: number
  /** Without its line ending. */
  readonly text: string
  /** Never `belay`: a restored line keeps its first author. */
  readonly author: Author
}

export type TurnTitle = Pick<Turn, 'id' | 'agent' | 'prompt' | 'started_at'>

/** Who last changed each line of a file, as it is now. */
export interface Blame {
  readonly path: string
  /** Whether it may hold secrets: git ignores it, or its name says so. */
  readonly private: boolean
  readonly lines: readonly BlameLine[]
  /** The turns that the lines name, newest first. */
  readonly turns: readonly TurnTitle[]
}

/** A text coming into a file, or leaving it. */
export interface FoundVersion {
  readonly path: string
  readonly change: 'added' | 'removed'
  /**
   * A snapshot that holds the text: the first after it was added, or the last before it was removed. Null if clean-up
   * has taken those, and only the turn's diff still has it.
   */
  readonly snapshot_id: string | null
  /** The id of the turn that made the change, if one did. */
  readonly turn: string | null
  readonly author: Author
  /** That turn's prompt. */
  readonly prompt: string | null
  /** When the change was saved. */
  readonly at: string
  /** A line of that snapshot's file that has the text, from 1, and the part of that line around it. */
  readonly line: number
  readonly excerpt: string
}

/** Both lists are newest first. */
export interface SearchResult {
  /** Those whose prompt or reply holds the text. */
  readonly turns: readonly Turn[]
  readonly versions: readonly FoundVersion[]
  /** Whether the limit cut either list short. */
  readonly more: boolean
  /** How many versions were not searched, since they are large, data, or no longer stored. */
  readonly unread: number
}
