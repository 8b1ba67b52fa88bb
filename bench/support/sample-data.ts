import { randomBytes, randomInt } from 'node:crypto'
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'

export const MB = 2 ** 20

/** Each kind's share of the files and of the bytes. Random bytes stand for media, which is compressed already. */
const KINDS = [
  { ending: 'jpg', files: 0.799, bytes: 0.6, make: randomBytes },
  { ending: 'mp4', files: 0.001, bytes: 0.3, make: randomBytes },
  { ending: 'csv', files: 0.2, bytes: 0.1, make: logLines },
] as const

export const UPLOADS_MIX = '90% of the bytes are random, as photos and videos are, and 10% are CSV text'

const FILES_PER_FOLDER = 250

/** About this many bytes of text that compresses as a log does. */
export function logLines(bytes: number): string {
  let text = ''
  while (text.length < bytes)
    text += `${Date.now()},GET,/orders/${randomInt(1e6)},200,${randomInt(900)},customer-${randomInt(1e4)}@example.com\n`
  return text
}

export function writeUploads(folder: string, files: number, bytes: number): void {
  for (const kind of KINDS) {
    const count = Math.max(1, Math.round(files * kind.files))
    for (let index = 0; index < count; index++) {
      const inner = join(folder, `${kind.ending}-${Math.floor(index / FILES_PER_FOLDER)}`)
      if (index % FILES_PER_FOLDER === 0) mkdirSync(inner, { recursive: true })
      writeFileSync(join(inner, `${index}.${kind.ending}`), kind.make(Math.round((bytes * kind.bytes) / count)))
    }
  }
}

export function writeLog(file: string, megabytes: number): void {
  for (let index = 0; index < megabytes; index++) appendFileSync(file, logLines(MB))
}

/** Four rows fill a page. */
const ROW_BYTES = 1024

/** Writes a SQLite file of rows of random hexadecimal text, and returns how many it has. */
export function writeDatabase(file: string, bytes: number): number {
  const rows = Math.ceil(bytes / ROW_BYTES)
  using database = new DatabaseSync(file)
  database.exec(`CREATE TABLE orders (id INTEGER PRIMARY KEY, mark TEXT, body TEXT);
    WITH RECURSIVE ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < ${rows})
    INSERT INTO orders SELECT id, hex(randomblob(16)), hex(randomblob(480)) FROM ids`)
  return rows
}

/** Changes one row, and returns a text that only its new version holds. */
export function changeRow(file: string, rows: number): string {
  const mark = randomBytes(16).toString('hex')
  using database = new DatabaseSync(file)
  database.prepare('UPDATE orders SET mark = ? WHERE id = ?').run(mark, 1 + randomInt(rows))
  return mark
}
