import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { readJson } from './paths.js'
import { say, SetupError } from './process.js'

/** Sums the JSON reports of vitest and Playwright. Either is null when its runner wrote none. */
export function tally(unit, endToEnd) {
  // A file that does not load has no failed test, but it is a failure.
  const brokenFiles = (unit?.testResults ?? []).filter(
    ({ status, assertionResults }) => status === 'failed' && !assertionResults.some((test) => test.status === 'failed'),
  )
  const { expected = 0, unexpected = 0, flaky = 0 } = endToEnd?.stats ?? {}
  return {
    passed: (unit?.numPassedTests ?? 0) + expected,
    failed: (unit?.numFailedTests ?? 0) + brokenFiles.length + unexpected + flaky + (endToEnd?.errors.length ?? 0),
  }
}

/** Runs every check, going on after a failure so that one run shows all that is wrong. */
export async function testEverything({ format, lint, typecheck, build, unitTests, endToEndTests }) {
  const failedSteps = []
  async function step(name, work) {
    console.log(`\n== ${name}`)
    const status = await work().catch((error) => {
      if (!(error instanceof SetupError)) throw error
      say(error.message)
      return 1
    })
    if (status !== 0) failedSteps.push(name)
    return status === 0
  }

  const reports = mkdtempSync(path.join(tmpdir(), 'belay-reports-'))
  process.once('exit', () => rmSync(reports, { recursive: true, force: true }))
  const unitReport = path.join(reports, 'unit.json')
  const endToEndReport = path.join(reports, 'e2e.json')

  await step('format', () => format(['--check']))
  await step('lint', () => lint([]))
  await step('types', typecheck)
  const built = await step('build', build)
  await step('unit tests', () => unitTests(['--reporter=default', '--reporter=json', `--outputFile=${unitReport}`]))
  if (built) {
    await step('end-to-end tests', () =>
      endToEndTests(['--reporter=list,json'], { PLAYWRIGHT_JSON_OUTPUT_FILE: endToEndReport }),
    )
  }

  const { passed, failed } = tally(readJson(unitReport), readJson(endToEndReport))
  if (failedSteps.length > 0) console.log(`\nFAILED: ${failedSteps.join(', ')}`)
  console.log(`\n${passed} passed, ${failed} failed`)
  return failedSteps.length > 0 || failed > 0 ? 1 : 0
}
