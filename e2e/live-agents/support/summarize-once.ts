// Runs inside the harness: hosts the service, switches summaries on, takes a checkpoint, and prints what came of it.
import { writeFileSync } from 'node:fs'
import { startService } from '../../../src/service/start-service.ts'

const dir = process.cwd()
const service = await startService({ host: 'serve', env: process.env })
await service.call('projects.add', { dir })
writeFileSync('unsent.js', 'export const earlier = true\n')
await service.call('checkpoints.create', { dir })

await service.call('summaries.set', { dir, enabled: true })
writeFileSync('tax.js', 'export const tax = 0.2\n')
writeFileSync('.env', 'KEY=swordfish\n')
const { id } = await service.call('checkpoints.create', { dir })

for (;;) {
  const news = new Promise((resolve) => service.subscribe(resolve))
  const [checkpoint, status] = await Promise.all([
    service.call('checkpoints.show', { dir, id }),
    service.call('summaries.get', { dir }),
  ])
  if (checkpoint.summary ?? status.problem) {
    process.stdout.write(JSON.stringify({ checkpoint, status }))
    break
  }
  await news
}
await service.close()
