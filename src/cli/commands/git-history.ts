import type { Command } from 'commander'
import type { Runner } from '../session.ts'

export function addGitHistoryCommands(_program: Command, _run: Runner): void {}
