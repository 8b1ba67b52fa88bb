import { createHash } from 'node:crypto'
import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { ScriptedAgent } from '../../testing/agent.ts'
import { Engine } from '../../testing/engine.ts'
import { commitAll, git, writeFiles } from '../../testing/files.ts'
import { DATABASE, isDatabaseFile } from './live-database.ts'

const FOLDERS = ['src', 'docs', 'data', 'notes', 'lib', 'clone']

const LARGE_BYTES = 8.25 * 1024 * 1024
const LARGE_FILE = 'data/clip.mov'

const gitId = (body) => createHash('sha1').update(`blob ${body.length}\0`).update(body).digest('hex')
export const blobId = (text) => /^large (\w+)$/.exec(text)?.[1] ?? gitId(text)
const largeTexts = new Map()

/** A large file's content is stood in for by its hash. */
export function readText(path) {
  const { size, ino, ctimeNs } = fs.statSync(path, { bigint: true })
  if (size < LARGE_BYTES) return fs.readFileSync(path, 'utf8')
  const key = `${ino} ${ctimeNs}`
  if (!largeTexts.has(key)) largeTexts.set(key, `large ${gitId(fs.readFileSync(path))}`)
  return largeTexts.get(key)
}

/** Every file's content by path, read without any of Belay's code. Git's data and the database are not among them. */
export function readFiles(folder, at = '') {
  if (!fs.existsSync(folder)) return new Map()
  return new Map(
    fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      if (entry.name === '.git' || isDatabaseFile(entry.name)) return []
      const path = join(folder, entry.name)
      return entry.isDirectory() ? [...readFiles(path, `${at}${entry.name}/`)] : [[at + entry.name, readText(path)]]
    }),
  )
}

/** For work that may be impossible after what has been deleted, as it would be for a user. */
export function tryGit(folder, ...args) {
  try {
    return git(folder, ...args)
  } catch {
    return ''
  }
}

/** A project with ignored files, a submodule, a nested clone and a worktree, and random work to do in it. */
export class LiveProject {
  engine = new Engine()
  written = 0

  constructor(random, { hasLargeFile }) {
    const { engine } = this
    this.random = random
    this.hasLargeFile = hasLargeFile
    this.roots = [engine.dir, join(engine.base, 'side')]
    this.agents = [new ScriptedAgent(engine, 'claude', 'first'), new ScriptedAgent(engine, 'claude', 'second')]

    const library = join(engine.base, 'library')
    this.fill(library, '.', 4)
    commitAll(library)
    engine.write({ '.gitignore': `.env\ndata/\nclone/\n${DATABASE}*\n` })
    this.fill(engine.dir, 'src', 22)
    git(engine.dir, 'init')
    git(engine.dir, 'submodule', 'add', library, 'lib')
    commitAll(engine.dir)
    for (const branch of ['other', 'side']) git(engine.dir, 'branch', branch)
    this.fill(engine.dir, 'docs', 21)
    commitAll(engine.dir)
    git(engine.dir, 'branch', 'wide')
    git(engine.dir, 'worktree', 'add', this.roots[1], 'side')

    this.fill(engine.dir, 'clone', 4)
    commitAll(engine.path('clone'))
    this.cloneCommit = git(engine.path('clone'), 'rev-parse', 'HEAD')
    for (const root of this.roots) {
      this.write(root, '.env')
      this.fill(root, 'data', 6)
    }
    if (hasLargeFile) this.write(engine.dir, LARGE_FILE)
  }

  pick = (items) => items[Math.floor(this.random() * items.length)]

  /** No two files are ever given the same content, so content identifies a version. */
  write(root, path) {
    writeFiles(root, { [path]: `version ${++this.written}\n` })
    if (path !== LARGE_FILE) return
    // The rest is a hole, and the end differs too, so that versions share some pieces and not others.
    fs.truncateSync(join(root, path), LARGE_BYTES)
    fs.appendFileSync(join(root, path), `${this.written}`)
  }

  fill(root, folder, count) {
    for (let index = 0; index < count; index++) this.write(root, `${folder}/${this.written}.txt`)
  }

  someFile(root) {
    if (this.hasLargeFile && root === this.engine.dir && this.random() < 0.25) return LARGE_FILE
    return this.pick([...readFiles(root).keys()].filter((path) => !path.startsWith('.git'))) ?? '.env'
  }

  /** A deletion in three parts, so that other work can fall between them. */
  removal(root, path) {
    const target = join(root, path)
    const some = () => {
      if (!fs.statSync(target, { throwIfNoEntry: false })?.isDirectory()) return
      for (const name of readFiles(target).keys()) if (this.random() < 0.4) fs.rmSync(join(target, name))
    }
    return [some, some, () => fs.rmSync(target, { recursive: true, force: true })]
  }

  switchBranch(root) {
    const branches = root === this.engine.dir ? ['main', 'other'] : ['side', 'wide']
    return `git checkout ${this.pick(branches)}`
  }

  /** A tool call, with the steps that it takes on disk. `deletes` is a path that it announces. */
  someCall(root) {
    const [folder, file] = [this.pick([...FOLDERS, '.env']), this.someFile(root)]
    const shell = (command, steps, deletes) => ({ tool: 'Bash', input: { command }, steps, deletes })
    const gitCommand = (command) => shell(command, [() => tryGit(root, ...command.split(' ').slice(1))])
    return this.pick([
      () => shell(`rm -rf ${folder}`, this.removal(root, folder), folder),
      () => shell(`rm -f ${file}`, this.removal(root, file), file),
      () => shell('python3 tidy.py', this.removal(root, folder)),
      () => shell('ls', []),
      () => shell(`sed -i s/a/b/ ${file}`, [() => this.write(root, file)]),
      () => shell(`cp /dev/stdin ${file}`, [() => this.write(root, file)]),
      () => ({ tool: 'Write', input: { file_path: join(root, file) }, steps: [() => this.write(root, file)] }),
      () => gitCommand(this.pick(['git clean -fdx', 'git reset --hard', this.switchBranch(root)])),
    ])()
  }

  /** Something that the user does. Returns what is left of it to do. */
  byHand(root) {
    const [folder, file] = [this.pick([...FOLDERS, '.env']), this.someFile(root)]
    const move = () => {
      const to = join(root, `notes/moved-${++this.written}.txt`)
      fs.mkdirSync(dirname(to), { recursive: true })
      if (fs.existsSync(join(root, file))) fs.renameSync(join(root, file), to)
    }
    return this.pick([
      [() => this.write(root, file)],
      [() => this.write(root, '.env')],
      [() => this.fill(root, this.pick(['src', 'data', 'notes']), this.pick([1, 8, 24]))],
      [move],
      this.removal(root, folder),
      [() => tryGit(root, 'add', '--all'), () => tryGit(root, 'commit', '-m', 'Work')],
      [() => tryGit(root, ...this.switchBranch(root).split(' ').slice(1))],
      [() => tryGit(root, ...this.switchBranch(root).split(' ').slice(1)) + tryGit(root, 'clean', '-fdx')],
    ])
  }
}
