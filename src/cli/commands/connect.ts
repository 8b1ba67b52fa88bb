import type { Command } from 'commander'
import type { Runner } from '../session.ts'

export function addConnectCommands(_program: Command, _run: Runner): void {}
