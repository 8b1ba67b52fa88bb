import { expect, test } from 'vitest'
import { visible } from './visible.ts'

test.each([
  ['two\nlines', 'two\\nlines'],
  ['caf\udce9.txt', 'caf\\udce9.txt'],
  ['photo\u202egnp.exe', 'photo\\u202egnp.exe'],
  ['naïve 👩‍💻 日本語', 'naïve 👩‍💻 日本語'],
])('shows %j as %s', (text, shown) => {
  expect(visible(text)).toBe(shown)
})
