import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { onTestFinished } from 'vitest'

/** Runs `before` ahead of each real call to one `fs` function. Returns the function that ends this. */
export function intercept(name, before) {
  const real = fs[name]
  fs[name] = (...args) => {
    before(...args)
    return real(...args)
  }
  syncBuiltinESMExports()
  const end = () => {
    fs[name] = real
    syncBuiltinESMExports()
  }
  onTestFinished(end)
  return end
}

/** Makes the calls that pass the test fail with a system error. */
export function injectFault(name, code, applies = () => true) {
  return intercept(name, (...args) => {
    if (applies(...args)) throw Object.assign(new Error(`${code}: injected fault, ${name}`), { code })
  })
}
