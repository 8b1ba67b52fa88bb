import { create } from 'zustand'

interface DetailState {
  /** It holds for one selection only. `otherId` is `previous`, `now` or a snapshot's id. */
  readonly comparison: { readonly selectedId: string; readonly otherId: string } | null
  /** It outlives the selection, so that one file can be followed from checkpoint to checkpoint. */
  readonly path: string | null
}

export const useDetail = create<DetailState>(() => ({ comparison: null, path: null }))

export function resetDetail(): void {
  useDetail.setState(useDetail.getInitialState())
}

export function compareWith(selectedId: string, otherId: string): void {
  useDetail.setState({ comparison: { selectedId, otherId } })
}

export function selectFile(path: string): void {
  useDetail.setState({ path })
}
