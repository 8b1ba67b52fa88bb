import type { Command } from 'commander'
import { examples } from '../options.ts'
import type { GlobalFlags } from '../session.ts'
import { leaveWorkingDirectory } from '../working-directory.ts'

export function addMcpCommand(program: Command, flags: GlobalFlags): void {
  program
    .command('mcp')
    .description('serve checkpoints to an agent, as an MCP server on stdio')
    .addHelpText('after', examples([['belay -C ~/code/shop mcp', 'the command for any MCP client to start']]))
    .action(async () => {
      const startDir = leaveWorkingDirectory().resolve(...flags.dirs)
      const { serveMcp } = await import('../mcp/server.ts')
      serveMcp(startDir, process.env)
    })
}
