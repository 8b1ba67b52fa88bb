import type { Command } from 'commander'
import type { Runner } from '../session.ts'

export function addChunkCommands(_program: Command, _run: Runner): void {}
