// Everything is loaded on demand, so that a command which must start fast can be sent elsewhere from here.
const { runCommandLine } = await import('./program.ts')
await runCommandLine(process.argv.slice(2))

export {}
