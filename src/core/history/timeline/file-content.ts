import { extname } from 'node:path'
import type { FileContent } from '../../../shared/snapshots.ts'
import { fromBytes } from '../../base/files/names.ts'
import { isBinary } from '../../content/diff/line-count.ts'
import type { FileEntry } from '../../content/store/folder.ts'
import { LARGE_OBJECT_BYTES, type ObjectReader } from '../../content/store/objects.ts'

const LARGEST_TEXT_BYTES = 2 * 1024 * 1024

const IMAGE_TYPES: Readonly<Record<string, string>> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
  '.avif': 'image/avif',
  '.bmp': 'image/bmp',
  '.ico': 'image/x-icon',
}

/** One version of a file, in the form that a diff view can show. */
export function contentOf(reader: ObjectReader, path: string, entry: FileEntry | null): FileContent {
  if (!entry) return { kind: 'absent' }
  const facts = {
    size_bytes: reader.sizeOf(entry.oid),
    mode: entry.mode,
    ...(entry.stale && { older_copy_at: entry.stale }),
  }
  if (facts.size_bytes > LARGE_OBJECT_BYTES) return { kind: 'too_large', ...facts }
  const { body } = reader.read(entry.oid)
  if (entry.type === 'symlink') return { kind: 'symlink', target: fromBytes(body) }
  const imageType = IMAGE_TYPES[extname(path).toLowerCase()]
  if (imageType) return { kind: 'image', data_url: `data:${imageType};base64,${body.toString('base64')}`, ...facts }
  if (isBinary(body)) return { kind: 'binary', ...facts }
  return body.length > LARGEST_TEXT_BYTES
    ? { kind: 'too_large', ...facts }
    : { kind: 'text', text: body.toString(), ...facts }
}
