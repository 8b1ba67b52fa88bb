import { InvalidArgumentError } from 'commander'
import { indent, table } from './terminal/layout.ts'

export const ID_HELP = 'a checkpoint id, its git tag, an autosave id, or `latest`'

/** An empty argument is nearly always an unset shell variable, and must not come to mean "here" or "everything". */
export function notEmpty(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be empty.')
  return value
}

export function examples(rows: readonly (readonly [command: string, meaning: string])[]): string {
  return ['', 'Examples:', ...indent(table(rows))].join('\n')
}
