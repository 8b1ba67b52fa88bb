import { parseDiffFromFile } from '@pierre/diffs'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { hunkAnnotations } from './hunks.ts'

const split = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? []
const piece = fc.constantFrom('a\n', 'b\r\n', '\n', 'c', 'd\re\n', '1\n2\n3\n4\n5\n6\n7\n8\n')
const text = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join(''))

test('each hunk names its lines on both sides, and putting them all back gives the older text', async () => {
  await fc.assert(
    fc.property(text, text, (older, newer) => {
      const [from, to] = [older, newer].map((contents) => ({ name: 'a.txt', contents }))
      const diff = parseDiffFromFile(from ?? null, to ?? null, { preferredDiffLib: '@pierre/patches', context: 3 })
      const lines = split(newer)
      for (const { metadata } of hunkAnnotations(diff).toReversed()) {
        const { before, after } = metadata
        const shown = split(older).slice(before.line - 1, before.line - 1 + split(before.text).length)
        expect(shown.join('')).toBe(before.text)
        expect(lines.splice(after.line - 1, split(after.text).length, before.text).join('')).toBe(after.text)
      }
      expect(lines.join('')).toBe(older)
    }),
    { numRuns: 500 },
  )
})
