import { expect, test } from 'vitest'
import { parseBlocks, parseSpans } from './markdown-blocks.ts'

test('reads headings, tables, lists and code', () => {
  const markdown = [
    '# Handoff',
    '',
    '| Task | Notes |',
    '|---|---|',
    '| a \\| b | |',
    '',
    '1. One',
    '2. Two',
    '- Other',
    '```',
    '# not a heading',
    '```',
    '| alone',
  ]
  expect(parseBlocks(markdown.join('\n'))).toEqual([
    { type: 'heading', level: 1, text: 'Handoff' },
    { type: 'table', head: ['Task', 'Notes'], rows: [['a | b', '']] },
    { type: 'list', numbered: true, items: ['One', 'Two'] },
    { type: 'list', numbered: false, items: ['Other'] },
    { type: 'code', text: '# not a heading' },
    { type: 'paragraph', text: '| alone' },
  ])
})

test('HTML, links and escaped marks stay text', () => {
  const spans = parseSpans('<img src=x> [a](b) \\*\\*c\\*\\*')
  expect(spans.every(({ style }) => style === 'plain')).toBe(true)
  expect(spans.map(({ text }) => text).join('')).toBe('<img src=x> [a](b) **c**')
})

test('marks inside code are left alone', () => {
  expect(parseSpans('**T-1** `rm **/*\\.js`')).toEqual([
    { style: 'strong', text: 'T-1' },
    { style: 'plain', text: ' ' },
    { style: 'code', text: 'rm **/*\\.js' },
  ])
})
