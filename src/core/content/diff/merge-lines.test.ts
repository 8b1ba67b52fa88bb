import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { mergeLines } from './merge-lines.ts'

const bytes = (text) => Buffer.from(text, 'latin1')
const undo = (before, after, now) =>
  mergeLines({ base: bytes(after), onto: bytes(now), changed: bytes(before) })?.toString('latin1') ?? null

test.each([
  ['a change on the next line', 'a\nb\n', 'A\nb\n', 'A\nB\n', 'a\nB\n'],
  ['a line added below an added one', 'a\n', 'a\nb\n', 'a\nb\nc\n', 'a\nc\n'],
  ['a missing last newline', 'a', 'a\nb', 'a\nb\nc', 'a\nc'],
  ['a last newline that the change added', 'a\nb', 'a\nb\n', 'A\nb\n', 'A\nb'],
  ['CRLF, and bytes that are not UTF-8', '\xff\r\nb', '\xff\r\nB', '\xfe\r\nB', '\xfe\r\nb'],
  ['a change that is out already', 'a\nb\nc\n', 'a\nc\n', 'a\nb\nc\nd\n', 'a\nb\nc\nd\n'],
  ['a function put above an added one', '}\n', '}\n\nf {\n}\n', '}\n\ng {\n}\n\nf {\n}\n', '}\n\ng {\n}\n'],
  ['the same line', 'a\n', 'b\n', 'c\n', null],
  ['a line added inside added ones', '', 'f {\n}\n', 'f {\nx\n}\n', null],
  ['a line added where one would come back', 'a\nb\nc\n', 'a\nc\n', 'a\nx\nc\n', null],
  ['a line put back beside another change', 'a\nb\nc\n', 'a\nc\n', 'a\nb\nC\n', null],
])('%s', (_, before, after, now, expected) => {
  expect(undo(before, after, now)).toBe(expected)
})

test('changes to different lines always merge, however close they are', async () => {
  await fc.assert(
    fc.property(fc.array(fc.constantFrom('nobody', 'turn', 'later')), (authors) => {
      const text = (...who) => authors.map((by, at) => `line ${at}${who.includes(by) ? ` by ${by}` : ''}\n`).join('')
      expect(undo(text(), text('turn'), text('turn', 'later'))).toBe(text('later'))
    }),
    { seed: 1 },
  )
})
