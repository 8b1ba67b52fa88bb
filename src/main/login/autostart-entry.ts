const PLAIN_ARGUMENT = /^[\w/.,:=@+-]+$/
const STRING_ESCAPES: Readonly<Record<string, string>> = { '\\': '\\\\', '\n': '\\n', '\r': '\\r', '\t': '\\t' }

function escapeString(value: string): string {
  return value.replace(/[\\\n\r\t]/g, (char) => STRING_ESCAPES[char] ?? char)
}

/** The Desktop Entry specification has three layers: field codes, quoting, and the escapes of any string value. */
export function execLine(command: readonly string[]): string {
  const quoted = command.map((word) => (PLAIN_ARGUMENT.test(word) ? word : `"${word.replace(/["`$\\]/g, '\\$&')}"`))
  return `Exec=${escapeString(quoted.join(' ').replaceAll('%', '%%'))}`
}

export function autostartEntry(command: readonly string[], iconFile: string): string {
  return [
    '[Desktop Entry]',
    'Type=Application',
    'Name=Belay',
    'Comment=Keeps checkpoints of your projects',
    execLine(command),
    `Icon=${escapeString(iconFile)}`,
    'Terminal=false',
    '',
  ].join('\n')
}

/** False when the desktop's own settings have switched the entry off, or it starts a Belay that has since moved. */
export function entryStarts(entry: string, command: readonly string[]): boolean {
  const isOff = /^(Hidden\s*=\s*true|X-GNOME-Autostart-enabled\s*=\s*false)\s*$/m.test(entry)
  return !isOff && entry.split('\n').includes(execLine(command))
}
