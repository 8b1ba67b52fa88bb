import { parseDiffFromFile, type FileContents } from '@pierre/diffs'
import type { CompareRequest } from './compare.ts'

addEventListener('message', ({ data: { name, before, after } }: MessageEvent<CompareRequest>) => {
  const side = (contents: string | null): FileContents | null => (contents === null ? null : { name, contents })
  postMessage(parseDiffFromFile(side(before), side(after), { preferredDiffLib: '@pierre/patches', context: 3 }))
})
