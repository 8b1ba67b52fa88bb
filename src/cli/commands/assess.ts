import type { Command } from 'commander'
import type { Runner } from '../session.ts'

export function addAssessCommand(_program: Command, _run: Runner): void {}
