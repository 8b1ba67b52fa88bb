import { InvalidArgumentError } from 'commander'
import { userHome, type Environment } from '../../core/base/home.ts'

export const TURN_HELP = "a turn's id, or `last`: the newest that changed files"
export const ID_HELP = 'a checkpoint id, its git tag, an autosave id, or `latest`'

/** An empty argument is nearly always an unset shell variable, and must not come to mean "here" or "everything". */
export function notEmpty(value: string): string {
  if (value.trim() === '') throw new InvalidArgumentError('It must not be empty.')
  return value
}

/** Windows' shells leave `~` as it is, and turn `"my folder\"` into `my folder"`. No name there can hold a quote. */
export function fixWindowsPath(typed: string, env: Environment, platform: NodeJS.Platform): string {
  if (platform !== 'win32') return typed
  return typed.replace(/"$/, '').replace(/^~(?=$|[\\/])/, () => userHome(env, platform))
}

export function pathArgument(typed: string): string {
  return notEmpty(fixWindowsPath(typed, process.env, process.platform))
}

export function positiveInteger(typed: string): number {
  const number = Number(typed)
  if (Number.isSafeInteger(number) && number >= 1) return number
  throw new InvalidArgumentError('It must be a whole number, 1 or more.')
}
