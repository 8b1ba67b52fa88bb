import type { ReactNode } from 'react'
import iconUrl from '../../../resources/icon.svg'

export function Logo({ size }: { readonly size: number }): ReactNode {
  return <img src={iconUrl} width={size} height={size} alt="" draggable={false} />
}
