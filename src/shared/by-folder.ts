export interface FolderGroup<Item> {
  /** A lone item's own path, or the folder that the items share, which ends in `/`. */
  readonly path: string
  readonly items: readonly Item[]
}

const DEEPEST = 6

/** Groups many paths by the deepest folders that give at most `most` groups, or failing that by the top ones. */
export function byFolder<Item extends { readonly path: string }>(
  items: readonly Item[],
  most: number,
): FolderGroup<Item>[] {
  if (items.length <= most) return items.map((item) => ({ path: item.path, items: [item] }))
  const folders = [...Map.groupBy(items, ({ path }) => path.slice(0, path.lastIndexOf('/', path.length - 2) + 1))]
  const atDepth = (depth: number) =>
    Map.groupBy(folders, ([folder]) => folder.split('/').slice(0, -1).slice(0, depth).join('/'))
  let depth = DEEPEST
  while (depth > 1 && atDepth(depth).size > most) depth--
  return Array.from(atDepth(depth), ([folder, parts]) => {
    const inside = parts.flatMap(([, part]) => part)
    const [only] = inside
    return { path: only && inside.length === 1 ? only.path : `${folder || '.'}/`, items: inside }
  })
}
