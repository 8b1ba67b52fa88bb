import { expect, test } from 'vitest'
import { Engine } from '../../../testing/engine.ts'
import { classify } from './threat.ts'
import { writesOf } from './writes.ts'

/** What each command names, with `…` if it may write more. `src` is a folder. */
const WRITES = {
  'ls; git status; cat a > /dev/null': '',
  'echo x > a; echo y >> b 2>&1': 'a b',
  "cat > src/new.js <<'END'\nrm b\nEND": 'src/new.js',
  'echo x | tee -a a b': 'a b',
  'cp a b': 'b',
  'cp a b src': 'src/a src/b',
  'cp -r src/ /elsewhere && cp /etc/hosts .': 'hosts',
  'mv a src/': 'src/a a',
  'cd src && mv one.js two.js': 'src/two.js src/one.js',
  'mkdir -p src && touch -d now src/a': 'src/a',
  'ln -s src/one.js': 'one.js',
  'chmod +x a src; chmod -x b': 'a b',
  'chmod -R 755 src': 'src',
  'sed -i.bak s/x/y/ a': 'a a.bak',
  'git -C src mv one.js two.js && git add -A': 'src/two.js src/one.js',
  'git rm a; git rm --cached b': 'a',
  'git checkout -- a': 'a',
  'rm *.tmp src/test-*.js': '*.tmp src/test-*.js',
  'git commit -m done': '…',
  'npm test > out.log': 'out.log …',
  'rm src/$NAME': '…',
  'rm -rf *': '…',
  './touch a': 'a …',
  'cd /elsewhere && npm test; rm "$HOME/a"': '…',
}

test('a common command names all that it writes', async () => {
  const { project, dir } = await Engine.added({ a: '', 'src/one.js': '' })
  const found = Object.keys(WRITES).map((command) => {
    const call = classify({ id: '', name: 'Bash', effect: { type: 'shell', command, dir } }, '/nobody')
    const { paths, globs, is_open_ended } = writesOf(project, project.mainRoot, call)
    const named = [...paths, ...globs.map(({ start, end }) => `${start}*${end}`)]
    return [command, [...named, ...(is_open_ended ? ['…'] : [])].join(' ')]
  })
  expect(Object.fromEntries(found)).toEqual(WRITES)
})
