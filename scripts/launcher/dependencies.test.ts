import { expect, test } from 'vitest'
import { isUpToDate } from './dependencies.js'

const lock = {
  packages: {
    '': { version: '0.1.0' },
    'node_modules/zod': { version: '4.0.0' },
    'node_modules/fsevents': { version: '2.0.0', optional: true },
  },
}

test("another platform's optional package is not missed", () => {
  expect(isUpToDate(lock, { packages: { 'node_modules/zod': { version: '4.0.0' } } })).toBe(true)
})

test.each([
  ['nothing is installed', null],
  ['a package is missing', { packages: {} }],
  ['a package has another version', { packages: { 'node_modules/zod': { version: '3.0.0' } } }],
])('dependencies are out of date when %s', (_, installed) => {
  expect(isUpToDate(lock, installed)).toBe(false)
})
