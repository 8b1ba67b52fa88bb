import { mkdirSync } from 'node:fs'
import { dirname, extname, join, win32 } from 'node:path'
import { replaceFile } from '../../core/base/files/durable.ts'
import { readSmallFile } from '../../core/base/files/paths.ts'
import { socketAddress } from '../../core/base/files/socket-address.ts'
import { pathsOn, userHome, type Environment } from '../../core/base/home.ts'
import { findProgram, isExecutable, isInTemporaryPlace, MOVE_THE_APP } from '../../core/base/shell/find-program.ts'
import type { Agent } from '../../shared/agents.ts'
import { BelayError } from '../../shared/errors.ts'
import { quote } from '../../shared/shell-word.ts'
import { BEGAN_HEADER, FORWARDED_VARIABLES, GREETING_MS, headerFor, HOOK_DEADLINE_MS } from './hook-protocol.ts'

/** The entry of `belay`: in `cli/` when run from source, and beside this file when built. */
export const COMMAND_ENTRY = join(
  import.meta.dirname,
  extname(import.meta.filename) === '.ts' ? '../../cli/main.ts' : 'cli.js',
)

/** A Perl on the PATH may be a version manager's shim, which is slow and needs its user's environment. */
const SYSTEM_PERL = '/usr/bin/perl'

/** The one path that agents' settings name. It stays the same when Belay is upgraded or moved. */
export function launcherPath(home: string, platform = process.platform): string {
  return pathsOn(platform).join(home, 'bin', platform === 'win32' ? 'belay.cmd' : 'belay')
}

/** Never change this text: Codex asks its user to review a hook again whenever its definition changes. */
export function hookCommandLine(home: string, agent: Agent, platform = process.platform): string {
  const launcher = launcherPath(home, platform)
  if (platform !== 'win32') return `"${launcher.replace(/["$`\\]/g, '\\$&')}" hook ${agent} 2>/dev/null || true`
  // For PowerShell, whose 5.1 has no `||`, and which takes curly quotes for straight ones. Double quotes would not
  // survive the way there.
  return `try { & '${launcher.replace(/['\u2018-\u201b]/g, '$&$&')}' hook ${agent} } catch {}; exit 0`
}

/** Points the launcher at the Belay that is running now, and returns its path. */
export function installLauncher(
  home: string,
  env: Environment,
  { platform, execPath }: Pick<NodeJS.Process, 'platform' | 'execPath'> = process,
): string {
  if (isInTemporaryPlace(execPath, platform)) {
    const message = 'Belay is running from a temporary place, where agents would not find it again.'
    throw new BelayError('refused', message, MOVE_THE_APP)
  }
  const file = launcherPath(home, platform)
  const git = findProgram('git', env)
  const script = (platform === 'win32' ? launcherBatch : launcherScript)({
    home,
    userHome: userHome(env, platform),
    runtime: execPath,
    isElectron: process.versions['electron'] !== undefined,
    entry: COMMAND_ENTRY,
    socket: socketAddress(home),
    perl: platform === 'linux' && isExecutable(SYSTEM_PERL) ? SYSTEM_PERL : null,
    curl: findProgram('curl', env),
    gitFolder: git && dirname(git),
  })
  if (readSmallFile(file)?.toString() === script && isExecutable(file)) return file
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  replaceFile(file, script, { mode: 0o700 })
  return file
}

interface LauncherFacts {
  readonly home: string
  readonly userHome: string
  /** Node, or Electron to be run as Node. */
  readonly runtime: string
  readonly isElectron: boolean
  readonly entry: string
  readonly socket: string
  /** Only on Linux. */
  readonly perl: string | null
  readonly curl: string | null
  readonly gitFolder: string | null
}

/** Perl reaches a running service in a quarter of the time that curl needs, and curl in a tenth of Node's. */
function fastPath({ perl, curl, socket }: LauncherFacts): string {
  const post = perl === null ? curl && postWithCurl(curl, socket) : postWithPerl(perl, socket)
  if (post === null) return ''
  return `  if [ -S ${quote(socket)} ] && [ -O ${quote(socket)} ]; then
    ${post}
    case $? in
      0) exit 0 ;;
      # Nothing was sent, so the event is still on stdin.
      2 | 7 | 126 | 127) ;;
      3) set -- "$@" --silent ;;
      28 | 142) set -- "$@" --timed-out ;;
      *) set -- "$@" --unanswered ;;
    esac
  fi
`
}

/** The launcher for macOS and Linux: a `belay` that needs nothing from its caller's PATH or environment. */
function launcherScript(facts: LauncherFacts): string {
  const { home, userHome, runtime, isElectron, entry, gitFolder } = facts
  const asNode = isElectron ? 'ELECTRON_RUN_AS_NODE=1 ' : ''
  const command = `${quote(runtime)} ${quote(entry)} "$@"`
  return `#!/bin/sh
# Agents' hooks and MCP settings name this file. Belay rewrites it whenever it starts.
export BELAY_HOME=${quote(home)}
[ -n "$HOME" ] || export HOME=${quote(userHome)}
export PATH="\${PATH:+$PATH:}"${quote(gitFolder ?? '/usr/bin')}
unset NODE_OPTIONS
if [ "$1" = hook ]; then
${fastPath(facts)}  ${asNode}${command}
  exit 0
fi
${asNode}exec ${command}
`
}

// The lines of `sh` that post a hook's stdin to the service and print the answer. Both use curl's exit codes,
// but an alarm kills Perl with 142: a clean exit would wait to flush its output to the stuck service.
// Perl also ends with 3, having sent nothing, if the service does not acknowledge it.

/**
 * How long a client waits for a stuck service. The clients round the hook's start up to a whole second, so they wait one
 * second past the deadline: a save that counts as on time was then always waited for.
 */
const TIMEOUT_SECONDS = HOOK_DEADLINE_MS / 1000 + 1

const HEADERS = FORWARDED_VARIABLES.map((name) => `"${headerFor(name)}: $${name}"`)

const continued = (lines: readonly string[]): string => lines.join(' \\\n      ')

export function postWithCurl(curl: string, socket: string): string {
  return continued([
    `${quote(curl)} -q -s -f --noproxy '*' --unix-socket ${quote(socket)} --max-time ${TIMEOUT_SECONDS}`,
    ...HEADERS.map((header) => `-H ${header}`),
    `-H "${BEGAN_HEADER}: $(($(command -p date +%s) + 1))000"`,
    `-H 'Expect:' -X POST -T - "http://belay/hook/$2"`,
  ])
}

/** Loading Perl's Socket module would double the time, so the 1s stand for Linux's AF_UNIX and SOCK_STREAM. */
const PERL_CLIENT = String.raw`
      ($path, $agent, @headers) = @ARGV;
      $SIG{ALRM} = "DEFAULT";
      alarm ${TIMEOUT_SECONDS};
      socket(S, 1, 1, 0) && connect(S, pack("S Z*", 1, $path)) or exit 7;
      binmode $_ for STDIN, STDOUT, S;
      select S;
      $| = 1;
      push @headers, "Host: belay", "Connection: close", "Transfer-Encoding: chunked", "Expect: 100-continue";
      push @headers, "${BEGAN_HEADER}: " . ($^T + 1) . "000";
      print join "\r\n", "POST /hook/$agent HTTP/1.1", @headers, "\r\n";
      vec($ready, fileno S, 1) = 1;
      select($ready, undef, undef, ${GREETING_MS / 1000}) > 0 or exit 3;
      $/ = "\r\n\r\n";
      <S> =~ /\AHTTP\S+ 100 / or exit 7;
      printf "%x\r\n%s\r\n", length, $_ while sysread STDIN, $_, 65536;
      print "0\r\n\r\n";
      undef $/;
      ($size, $answer) = <S> =~ /\AHTTP\S+ 200 .*?^Content-Length: (\d+).*?\r\n\r\n(.*)/ims or exit 22;
      length $answer == $size or exit 18;
      print STDOUT $answer;
    `

/** The user's own Perl settings must not load modules, recode the arguments, or warn about the locale. */
export function postWithPerl(perl: string, socket: string): string {
  return continued([
    `PERL5OPT= PERL_UNICODE=0 PERLIO=:perlio LC_ALL=C ${quote(perl)} -e ${quote(PERL_CLIENT)} ${quote(socket)} "$2"`,
    ...HEADERS,
  ])
}

const isAscii = (text: string): boolean => /^[ -~]*$/.test(text)

/**
 * cmd.exe reads a batch file in the console's old code page, which garbles a name such as `C:\Users\José`. That part
 * of a path is usually the launcher's own too, so the path is then given from there.
 */
function batchPath(path: string, folder: string): string {
  const fromHere = win32.relative(folder, path)
  const literal = (text: string): string => text.replaceAll('%', '%%')
  return isAscii(path) || !isAscii(fromHere) ? literal(path) : `%~dp0${literal(fromHere)}`
}

/** The launcher for Windows. It has no fast path, because curl cannot reach a named pipe. */
export function launcherBatch({ home, runtime, isElectron, entry, gitFolder }: LauncherFacts): string {
  const folder = win32.join(home, 'bin')
  const command = `"${batchPath(runtime, folder)}" "${batchPath(entry, folder)}" %*`
  const body = [
    'setlocal DisableDelayedExpansion',
    `set "BELAY_HOME=${batchPath(home, folder)}"`,
    ...(gitFolder === null ? [] : [`set "PATH=%PATH%;${batchPath(gitFolder, folder)}"`]),
    'set "NODE_OPTIONS="',
    ...(isElectron ? ['set "ELECTRON_RUN_AS_NODE=1"'] : []),
    'if not "%~1"=="hook" goto command',
    `${command} 2>nul & exit /b 0`,
    ':command',
    command,
  ]
  return [
    '@echo off',
    "rem Agents' hooks and MCP settings name this file. Belay rewrites it whenever it starts.",
    // Without `<nul`, chcp swallows the event on stdin.
    ...(body.every(isAscii) ? [] : ['"%SystemRoot%\\System32\\chcp.com" 65001 <nul >nul 2>nul']),
    ...body,
    '',
  ].join('\r\n')
}
