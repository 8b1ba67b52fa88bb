import { join } from 'node:path'
import { HARMLESS_MCP_TOOLS, MCP_SERVER_NAME } from '../../shared/agents.ts'
import type { AgentDefinition, ConnectProfile, Entry } from '../common/definition.ts'
import { STANDARD_EVENTS } from '../common/standard-hooks.ts'
import { conversation } from './conversation.ts'
import { hooks } from './events.ts'
import { sessions } from './session-files.ts'

const TASK_TOOLS = { path: ['env', 'CLAUDE_CODE_ENABLE_TODO_TOOLS'], value: '1' }

const connect: ConnectProfile = {
  folder: '.claude',
  configVariable: 'CLAUDE_CONFIG_DIR',
  movedFolder: (value) => value,
  events: [...STANDARD_EVENTS, 'PostToolUseFailure', 'Notification', 'StopFailure', 'TaskCreated', 'TaskCompleted'],
  hookTimeout: () => 30,
  // By default Claude Code uses Git Bash if it finds one, and no command line suits both shells.
  hookShellOnWindows: 'powershell',
  userHooksFile: 'settings.json',
  userSettingsFile: 'settings.json',
  reachesSubfolders: ['repository_top'],
  files: (hookEntries, launcher, platform) => [
    {
      path: '.claude/settings.local.json',
      summary: 'Hooks, task tools, and approval of the harmless MCP tools',
      holdsMachinePaths: true,
      entries: [
        ...hookEntries,
        { kind: 'switch', ...TASK_TOOLS },
        // On Windows the value carries its own quotes, since quotes in the server's arguments would reach cmd.exe escaped.
        { kind: 'value', path: ['env', 'BELAY_LAUNCHER'], value: platform === 'win32' ? `"${launcher}"` : launcher },
        { kind: 'item', path: ['enabledMcpjsonServers'], value: MCP_SERVER_NAME },
        ...HARMLESS_MCP_TOOLS.map((tool): Entry => ({
          kind: 'item',
          path: ['permissions', 'allow'],
          value: `mcp__${MCP_SERVER_NAME}__${tool}`,
        })),
      ],
    },
    {
      path: '.mcp.json',
      summary: 'The MCP server',
      holdsMachinePaths: false,
      entries: [
        {
          kind: 'value',
          path: ['mcpServers', MCP_SERVER_NAME],
          // Claude's own `${VAR}` expansion does not see the project's `env`, but the server's process does.
          value:
            platform === 'win32'
              ? { command: 'cmd', args: ['/d', '/c', '%BELAY_LAUNCHER%', 'mcp'] }
              : { command: 'sh', args: ['-c', 'exec "$BELAY_LAUNCHER" mcp'] },
        },
      ],
    },
  ],
  worktreeFile: null,
  switchFiles: ['.claude/settings.local.json', '.claude/settings.json'],
  taskTools: TASK_TOOLS,
  hooksOff: { path: ['disableAllHooks'], value: true },
  commands: {
    prefix: '/',
    folder: '.claude/commands',
    ending: '.md',
    lines: ({ description, usage, mark, prompt }) => [
      '---',
      mark,
      `description: ${JSON.stringify(description)}`,
      `argument-hint: ${JSON.stringify(usage)}`,
      'disable-model-invocation: true',
      '---',
      '',
      ...prompt('$ARGUMENTS'),
    ],
    rivals: (name, { root, userFolder }) => [
      join(root, '.claude/skills', name, 'SKILL.md'),
      join(userFolder, 'commands', `${name}.md`),
      join(userFolder, 'skills', name, 'SKILL.md'),
    ],
  },
  firstStep: {
    message: 'Claude Code runs no hooks until you trust the folder.',
    hint: 'Start Claude Code in this project, and accept if it asks you to trust the folder.',
  },
  worktreeNote: 'A git worktree outside the project gets the commands once you commit them and `.mcp.json`.',
}

export const claude: AgentDefinition = { hooks, connect, sessions, conversation }
