import { forEachChild, parse } from 'unbash'
import type { Assignment, Command, For, Redirection, SyntaxNode, Word } from 'unbash'
import type { Findings } from './findings.ts'
import { ruleFor } from './rules/index.ts'
import { ADDS, overwrites, prints, UNKNOWN, type Call } from './rules/rule.ts'
import { isHarmlessVariable, Scope } from './rules/scope.ts'
import { filesAt, writtenBy } from './rules/written.ts'
import { readArguments } from './syntax/arguments.ts'
import { isStream, programName, UNRESOLVED } from './syntax/marks.ts'
import { ELEMENT_BREAK, expandToText, expandToWords, isComputed, joinParts, type Expander } from './syntax/words.ts'

const MAX_DEPTH = 150
const MAX_STEPS = 50_000
const CHARACTERS_PER_STEP = 40
const SUBSTITUTED_CHARACTERS_PER_STEP = 3
const MAX_LOOP_ITEMS = 100
const SYSTEM_PROGRAM = /^(?:\/(?:usr\/(?:local\/)?|opt\/homebrew\/)?s?bin\/)?[^/\\]+$/

/** Follows a script as the shell would, and records the effect of each command. Methods return what is printed. */
export class Walker {
  private readonly findings: Findings
  private readonly functions = new Map<string, SyntaxNode>()
  private depth = 0
  private steps = 0

  constructor(findings: Findings) {
    this.findings = findings
  }

  start(script: string, cwd: string, home: string): void {
    this.script(script, new Scope(cwd, [['HOME', home]]), UNRESOLVED)
  }

  private spend(steps: number): void {
    this.steps += steps
    if (this.steps > MAX_STEPS) throw new RangeError('The work limit is reached.')
  }

  private nested(work: () => string): string {
    this.spend(1)
    if (this.depth >= MAX_DEPTH) {
      this.findings.markUnknown('The command is nested too deeply to read in full.')
      return UNRESOLVED
    }
    this.depth++
    const output = work()
    this.depth--
    return output
  }

  private fork(scope: Scope, move?: Parameters<Scope['fork']>[0]): Scope {
    this.spend(scope.size / 10)
    return scope.fork(move)
  }

  private script(source: string, scope: Scope, stdin: string): string {
    this.spend(source.length / CHARACTERS_PER_STEP)
    if (source.includes(UNRESOLVED)) this.findings.markUnknown('Part of the script is known only when it runs.')
    return this.visit(parse(source), scope, stdin)
  }

  private visit(node: SyntaxNode, scope: Scope, stdin: string): string {
    return this.nested(() => this.visitByType(node, scope, stdin))
  }

  private children(node: SyntaxNode, scope: Scope, stdin: string): string {
    let output = ''
    forEachChild(node, (child) => {
      output += this.visit(child, scope, stdin)
    })
    return output
  }

  private branch(scope: Scope, work: (branch: Scope) => string): string {
    const branch = this.fork(scope)
    const output = work(branch)
    scope.merge(branch)
    return output
  }

  private visitByType(node: SyntaxNode, scope: Scope, stdin: string): string {
    switch (node.type) {
      case 'Script':
        if (node.errors?.length) this.findings.markUnknown('The command is not valid Bash.')
        return this.children(node, scope, stdin)
      case 'Command':
        return this.command(node, scope, stdin)
      case 'Statement':
        return this.visit(node.command, node.background ? this.fork(scope) : scope, stdin)
      case 'Redirected':
        return this.visit(node.command, scope, this.redirect(node.redirects, scope, stdin))
      case 'Pipeline':
        return node.commands.reduce(
          (input, command) => this.visit(command, node.commands.length > 1 ? this.fork(scope) : scope, input),
          stdin,
        )
      case 'AndOr':
        return node.commands
          .map((command, index) =>
            node.operators[index - 1] === '||'
              ? this.branch(scope, (branch) => this.visit(command, branch, stdin))
              : this.visit(command, scope, stdin),
          )
          .join('')
      case 'If':
        this.visit(node.clause, scope, stdin)
        return [node.then, ...node.elif, ...(node.else ? [node.else] : [])]
          .map((body) => this.branch(scope, (branch) => this.visit(body, branch, stdin)))
          .join('')
      case 'While':
      case 'CaseItem':
      case 'ArithmeticFor':
        return this.branch(scope, (branch) => this.children(node, branch, stdin))
      case 'For':
        return this.loop(node, scope, stdin)
      case 'Subshell':
      case 'CommandExpansion':
      case 'ArithmeticCommandExpansion':
      case 'ProcessSubstitution':
        // The parser scans a substitution again at each level of nesting.
        this.spend((node.end - node.pos) / SUBSTITUTED_CHARACTERS_PER_STEP)
        return this.children(node, this.fork(scope), stdin)
      case 'Function':
        this.findings.markUnknown('The command defines a function.')
        this.visit(node.body, this.fork(scope), UNRESOLVED)
        this.functions.set(node.name.value, node.body)
        return ''
      case 'Word':
        // `[[ ]]` evaluates an array subscript even in quotes.
        if (/[$`]/.test(node.value) && node.value.includes('['))
          this.findings.markUnknown('A subscript may hold a command.')
        return this.children(node, scope, stdin)
      case 'Select':
      case 'Coproc':
      case 'ExtendedGlob':
      case 'Unknown':
      case 'Transform':
      case 'ArithmeticCommand':
      case 'ArithmeticWord':
        // Arithmetic evaluates the text of a variable, and with it any substitution in that text.
        // What Bash reads as an extended glob or an unknown expansion can run code in zsh.
        if (node.type !== 'ArithmeticWord' || !/^\d+$/.test(node.value)) {
          this.findings.markUnknown('Part of the command is known only when it runs.')
        }
        return this.children(node, scope, stdin)
      default:
        return this.children(node, scope, stdin)
    }
  }

  private expander(scope: Scope, stdin = UNRESOLVED): Expander {
    return {
      variable: (name) => {
        const value = scope.get(name)
        this.spend((value?.length ?? 0) / CHARACTERS_PER_STEP)
        // Text that holds a substitution runs wherever the shell evaluates it again, as in `${x@P}`.
        if (value && /\$\(|`/.test(value)) this.findings.markUnknown('A variable holds a command.')
        return value
      },
      substitute: (node) => {
        const output = this.visit(node, scope, stdin)
        if (node.type === 'ProcessSubstitution') return '/dev/fd/63'
        return node.type === 'CommandExpansion' ? output.trimEnd() : UNRESOLVED
      },
    }
  }

  private loop({ name, wordlist, body }: For, scope: Scope, stdin: string): string {
    const items = wordlist?.flatMap((word) => expandToWords(word, this.expander(scope))) ?? []
    const followed = items.slice(0, MAX_LOOP_ITEMS)
    if (items.length === 0 || items.length > MAX_LOOP_ITEMS) followed.push(UNRESOLVED)
    return followed
      .map((item) => {
        this.setVariable(name.value, item, scope)
        return this.visit(body, scope, stdin)
      })
      .join('')
  }

  /** Records what is written to, and gives the command's input. */
  private redirect(redirects: readonly Redirection[], scope: Scope, stdin: string): string {
    const expander = this.expander(scope)
    let input = stdin
    for (const redirect of redirects) {
      if (redirect.type === 'HereDoc') {
        input = redirect.body.parts ? joinParts(redirect.body.parts, expander) : redirect.body.text
        continue
      }
      const { operator } = redirect
      const target = redirect.target ? expandToText(redirect.target, expander) : ''
      if (operator === '<<<') input = target
      else if (operator === '<' || operator === '<&') input = UNRESOLVED
      else if (target !== '' && !isStream(target) && !(operator === '>&' && /^(?:\d+-?|-)$/.test(target))) {
        const effect = operator.endsWith('>>') ? ADDS : overwrites([target])
        this.findings.record(`${operator} ${target}`, effect, scope, filesAt([target]))
      }
    }
    return input
  }

  private setVariable(name: string, value: string, scope: Scope): void {
    scope.set(name, value)
    const isInert = isHarmlessVariable(name) && !/\$\(|`/.test(value)
    if (!isInert) this.findings.record(`${name}=${value}`, ADDS)
  }

  private assign({ name, value, append, index }: Assignment, scope: Scope): string {
    const expander = this.expander(scope)
    const text =
      value.type === 'Word'
        ? expandToText(value, expander)
        : value.elements.flatMap((word) => expandToWords(word, expander)).join(ELEMENT_BREAK)
    if (index) this.visit(index, scope, UNRESOLVED)
    this.setVariable(name, text, scope)
    if (append || index) scope.set(name, UNRESOLVED)
    return `${name}=${text}`
  }

  private command(node: Command, scope: Scope, stdin: string): string {
    const expand = (word: Word): string[] => expandToWords(word, this.expander(scope, stdin))
    const words = [
      ...(node.name ? expand(node.name) : []),
      ...node.args.flatMap((arg) => (arg.type === 'Word' ? expand(arg) : this.assign(arg, scope))),
    ]
    const input = this.redirect(node.redirects, scope, stdin)
    const assignments = node.prefix.filter((prefix) => prefix.type === 'Assignment')
    const own = node.name && assignments.length > 0 ? this.fork(scope) : scope
    for (const assignment of assignments) this.assign(assignment, own)
    if (node.name && isComputed(node.name)) this.findings.markUnknown('The program is chosen when the command runs.')
    const hasComputedWord = node.args.some((arg) => arg.type === 'Word' && isComputed(arg))
    return this.run(words, words[0] === 'read' ? scope : own, input, hasComputedWord)
  }

  /** Builtins that change the scope. */
  private followBuiltin(name: string, args: readonly string[], scope: Scope, stdin: string): void {
    if (name === 'cd' || name === 'pushd' || name === 'popd') scope.changeFolder(name, args)
    if (name === 'read' || name === 'unset') {
      const names = readArguments(args, '-d -n -N -p -t -u').operands
      const line = name === 'read' && names.length === 1 ? stdin.trim() : UNRESOLVED
      for (const variable of names) this.setVariable(variable, line.replaceAll('\n', ELEMENT_BREAK), scope)
    }
  }

  private run(words: readonly string[], scope: Scope, stdin: string, hasComputedWord: boolean): string {
    const [program, ...args] = words
    if (program === undefined) return ''
    const command = words.join(' ')
    this.spend(words.length / 10 + (command.length + stdin.length) / CHARACTERS_PER_STEP)
    const body = this.functions.get(program)
    if (body) {
      // Remove the function while it runs, to stop recursion.
      this.functions.delete(program)
      this.branch(scope, (branch) => this.visit(body, this.fork(branch, { parameters: words }), stdin))
      this.functions.set(program, body)
    }
    const name = programName(program)
    const call: Call = {
      name,
      args,
      stdin,
      cwd: scope.cwd,
      isComputed: hasComputedWord || command.includes(UNRESOLVED),
      run: (inner, move) =>
        prints(
          this.nested(() =>
            this.run(inner, move ? this.fork(scope, move) : scope, move?.stdin ?? stdin, hasComputedWord),
          ),
        ),
      runScript: (script, move) =>
        prints(this.script(script, move ? this.fork(scope, move) : scope, move?.stdin ?? stdin)),
      matchCode: (code, server) => this.findings.matchCode(code, server),
    }
    const effect = ruleFor(name)(call)
    this.findings.record(command, effect, scope, effect.kind === 'reads' ? [] : writtenBy(call, effect))
    this.findings.matchWords(words, effect)
    // `./ls` is not the `ls` that the rules describe.
    if (effect.kind !== 'destroys' && !SYSTEM_PROGRAM.test(program)) this.findings.record(command, UNKNOWN, scope)
    this.followBuiltin(name, args, scope, stdin)
    return effect.kind === 'reads' ? (effect.output ?? UNRESOLVED) : UNRESOLVED
  }
}
