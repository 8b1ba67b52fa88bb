import { useEffect, useLayoutEffect, useMemo, useState, type RefObject } from 'react'
import { offsetsOf, type Viewport } from './list-window.ts'

interface Sized {
  readonly id: string
  /** A guess, which holds until the row has been drawn. */
  readonly height: number
}

/** Follows a list's scrolling, and the heights of its rows. Each drawn row carries its place as `data-index`. */
export function useListWindow(
  list: RefObject<HTMLElement | null>,
  rows: readonly Sized[],
): { readonly offsets: readonly number[]; readonly viewport: Viewport } {
  const [viewport, setViewport] = useState<Viewport>({ top: 0, height: innerHeight })
  const [measured, setMeasured] = useState<ReadonlyMap<string, number>>(new Map())
  const offsets = useMemo(() => offsetsOf(rows.map(({ id, height }) => measured.get(id) ?? height)), [rows, measured])

  useEffect(() => {
    const element = list.current
    if (!element) return undefined
    const follow = (): void => setViewport({ top: element.scrollTop, height: element.clientHeight })
    const resizing = new ResizeObserver(follow)
    resizing.observe(element)
    element.addEventListener('scroll', follow, { passive: true })
    return () => {
      resizing.disconnect()
      element.removeEventListener('scroll', follow)
    }
  }, [list])

  // After every drawing, since any of them may have brought new rows.
  useLayoutEffect(() => {
    const frame = requestAnimationFrame(() => {
      const changed = [...(list.current?.querySelectorAll<HTMLElement>('[data-index]') ?? [])].flatMap((element) => {
        const row = rows[Number(element.dataset['index'])]
        const { height } = element.getBoundingClientRect()
        return row && Math.abs(height - (measured.get(row.id) ?? row.height)) > 0.1 ? [[row.id, height] as const] : []
      })
      if (changed.length > 0) setMeasured(new Map([...measured, ...changed]))
    })
    return () => cancelAnimationFrame(frame)
  })

  return { offsets, viewport }
}
