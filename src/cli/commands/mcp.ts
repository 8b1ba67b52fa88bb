import type { Command } from 'commander'
import type { GlobalFlags } from '../session.ts'

export function addMcpCommand(_program: Command, _flags: GlobalFlags): void {}
