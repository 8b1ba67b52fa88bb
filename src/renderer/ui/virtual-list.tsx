import { useMemo, useState, type ReactElement, type ReactNode } from 'react'
import {
  Collection,
  ListBox,
  ListBoxLoadMoreItem,
  ListLayout,
  Virtualizer,
  type ListBoxProps,
} from 'react-aria-components'

// The Virtualizer draws only the rows in view, but it still builds a node for every row that it is given.
const PAGE_ROWS = 500

interface VirtualListProps<Item> extends Omit<ListBoxProps<Item>, 'items' | 'children'> {
  readonly items: readonly Item[]
  readonly rowHeight: number
  readonly children: (item: Item) => ReactElement
}

/** A list box of rows of one height, which opens as quickly with 100,000 items as with 500. */
export function VirtualList<Item extends object>({
  items,
  rowHeight,
  children,
  ...props
}: VirtualListProps<Item>): ReactNode {
  const [limit, setLimit] = useState(PAGE_ROWS)
  const loaded = useMemo(() => items.slice(0, limit), [items, limit])
  const layoutOptions = useMemo(() => ({ rowSize: rowHeight, loaderSize: 0 }), [rowHeight])
  return (
    <Virtualizer layout={ListLayout} layoutOptions={layoutOptions}>
      <ListBox escapeKeyBehavior="none" {...props}>
        <Collection items={loaded}>{children}</Collection>
        {limit < items.length && <ListBoxLoadMoreItem onLoadMore={() => setLimit(limit + PAGE_ROWS)} />}
      </ListBox>
    </Virtualizer>
  )
}
