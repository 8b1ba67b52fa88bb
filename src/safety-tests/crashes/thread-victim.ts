// A service whose threads are stopped over and over, each time in the middle of a large save.
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { writeFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { BroadcastChannel } from 'node:worker_threads'
import { startService } from '../../service/start-service.ts'

const [dir, way, rounds] = process.argv.slice(2)
const channel = new BroadcastChannel('faults')
const service = await startService({ host: 'serve', env: process.env })
await service.call('projects.add', { dir })
await service.call('settings.set', { dir, key: 'enabled', value: false })
// The first makes the save large, and the rest go to the compress thread.
writeFileSync(join(dir, '0.png'), randomBytes(1_100_000))
for (let index = 1; index < 10; index++) writeFileSync(join(dir, `${index}.txt`), randomBytes(50_000).toString('hex'))

const STOPS = {
  cancel: () => service.call('project.cancel', { dir }).then(() => channel.postMessage('release')),
  restart: (round) => channel.postMessage(round % 2 === 0 ? 'throw' : 'fail'),
  exit: () => process.exit(),
}

for (let round = 0; round < Number(rounds); round++) {
  const compressing = once(channel, 'message')
  const ending = service.call('checkpoints.create', { dir }).then(
    () => 'saved',
    ({ message }) => message,
  )
  await Promise.race([compressing, ending])
  await STOPS[way](round)
  writeSync(1, `${await ending}\n`)
}

channel.close()
await service.close()
