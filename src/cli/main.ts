// Everything is loaded on demand: an agent waits for the hook, which needs none of the other commands.
const args = process.argv.slice(2)
if (args[0] === 'hook' && !args.some((arg) => arg === '--help' || arg === '-h')) {
  const { runHook } = await import('./hook.ts')
  await runHook(args.slice(1).filter((arg) => arg !== '--json'))
} else {
  const { runCommandLine } = await import('./program.ts')
  await runCommandLine(args)
}

export {}
