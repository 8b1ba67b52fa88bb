import type { API } from '../../shared/api.ts'
import type { Bridge, DESKTOP_METHODS } from '../../shared/desktop.ts'
import { unwrap } from '../../shared/errors.ts'
import type { InputOf, ResultOf } from '../../shared/methods.ts'

declare global {
  interface Window {
    readonly belay: Bridge
  }
}

type Methods = typeof API & typeof DESKTOP_METHODS
export type MethodName = keyof Methods
export type MethodInput<Name extends MethodName> = InputOf<Methods[Name]>
export type MethodResult<Name extends MethodName> = ResultOf<Methods[Name]>

/** Rejects with a `BelayError`. */
export async function call<Name extends MethodName>(name: Name, input: MethodInput<Name>): Promise<MethodResult<Name>> {
  return unwrap(await window.belay.call(name, input)) as MethodResult<Name>
}
