import { parseFields, type Fields } from './fields.ts'

/** A transcript's lines, without their endings. */
export const linesOf = (bytes: Buffer): string[] => bytes.toString().split('\n').slice(0, -1)

/** The rows whose lines hold `needle`, with their places. A transcript is large, so no other line is parsed. */
export function rowsWith(lines: readonly string[], needle: string): { readonly row: Fields; readonly at: number }[] {
  return lines.flatMap((line, at) => {
    const row = line.includes(needle) ? parseFields(line) : null
    return row ? { row, at } : []
  })
}

export function hasRowOfType(lines: readonly string[], type: string): boolean {
  return lines.some((line) => line.includes(`"${type}"`) && parseFields(line)?.type === type)
}
