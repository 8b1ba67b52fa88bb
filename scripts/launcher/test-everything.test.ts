import { expect, test } from 'vitest'
import { tally } from './test-everything.js'

test('the total covers both runners, and counts a file that did not load as a failure', () => {
  const unit = {
    numPassedTests: 10,
    numFailedTests: 1,
    testResults: [
      { status: 'failed', assertionResults: [{ status: 'failed' }] },
      { status: 'failed', assertionResults: [] },
    ],
  }
  const endToEnd = { stats: { expected: 5, unexpected: 2, flaky: 0, skipped: 7 }, errors: [{ message: 'No module' }] }
  expect(tally(unit, endToEnd)).toEqual({ passed: 15, failed: 5 })
})

test('a runner that wrote no report adds no passes', () => {
  expect(tally(null, null)).toEqual({ passed: 0, failed: 0 })
})
