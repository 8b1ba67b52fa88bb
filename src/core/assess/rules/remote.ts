import { readArguments, readLeadingOptions } from '../arguments.ts'
import { UNRESOLVED } from '../marks.ts'
import { destroys, each, UNKNOWN, type Call, type Effect, type Rules } from '../rule.ts'

// Programs that run a command on another host or in a container.

const DOCKER_GLOBALS = '-H --host -c --context -f --file -p --project-name --profile --env-file --project-directory'
const DOCKER_RUN_VALUED = `-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network
  --entrypoint --platform --index -l --label -m`
const deletesVolumes = destroys('deletes the data in container volumes', [])

function docker(call: Call): Effect {
  const [action = '', ...args] = readLeadingOptions(call.args, DOCKER_GLOBALS).operands
  if (action === 'compose' || action === 'container') return docker({ ...call, args })
  if (action === 'exec' || action === 'run') {
    const words = readLeadingOptions(args, DOCKER_RUN_VALUED).operands.slice(1)
    call.run(words[0] === '--' ? words.slice(1) : words, { isRemote: true })
    return UNKNOWN
  }
  const { operands, has } = readArguments(args)
  if (has('--help --dry-run')) return UNKNOWN
  if (action === 'volume') return /^(?:rm|remove|prune)$/.test(operands[0] ?? '') ? deletesVolumes : UNKNOWN
  return /^(?:down|rm|system)$/.test(action) && has('-v --volumes') && operands[0] !== 'df' ? deletesVolumes : UNKNOWN
}

function ssh(call: Call): Effect {
  const valued = '-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W -w'
  const afterHost = readLeadingOptions(call.args, valued).operands.slice(1)
  const { operands } = readLeadingOptions(afterHost, valued)
  if (operands.length > 0) call.runScript(operands.join(' '), { isRemote: true })
  else call.runScript(call.stdin, { isRemote: true, stdin: UNRESOLVED })
  return UNKNOWN
}

function kubectl(call: Call): Effect {
  const { operands, afterDashes, has } = readArguments(call.args, '-n --namespace --context -c --container')
  const [action, kind = ''] = operands
  if (afterDashes && (action === 'exec' || action === 'run')) call.run(afterDashes, { isRemote: true })
  const isStorage = /^(?:pvc?|persistentvolume\w*)(?:\/|$)/.test(kind)
  return action === 'delete' && isStorage && !has('--dry-run') ? deletesVolumes : UNKNOWN
}

export const REMOTE_RULES: Rules = {
  ...each('docker podman nerdctl docker-compose podman-compose', docker),
  ...each('kubectl oc', kubectl),
  ssh,
}
