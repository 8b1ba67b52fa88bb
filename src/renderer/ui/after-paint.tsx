import { useEffect, useState, startTransition, type ReactNode } from 'react'

/** Draws its children a frame later and in slices, so that what is around them shows first. */
export function AfterPaint({ children }: { readonly children: ReactNode }): ReactNode {
  const [isDue, setDue] = useState(false)
  useEffect(() => {
    const frame = requestAnimationFrame(() => startTransition(() => setDue(true)))
    return () => cancelAnimationFrame(frame)
  }, [])
  return isDue && children
}
