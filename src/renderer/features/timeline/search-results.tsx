import { useState, type ReactNode } from 'react'
import type { Agent } from '../../../shared/agents.ts'
import { LONGEST_SEARCH_CHARACTERS, type FoundVersion } from '../../../shared/authorship.ts'
import { counted } from '../../../shared/format.ts'
import type { Metadata } from '../../../shared/snapshots.ts'
import type { TimelineFilter } from '../../../shared/timeline.ts'
import { useQuery } from '../../service/use-query.ts'
import { useDir } from '../../stores/project-scope.tsx'
import { selectSnapshot, turnRowId } from '../../stores/timeline-store.ts'
import { ErrorBanner } from '../../ui/banner.tsx'
import { Pending } from '../../ui/states.tsx'
import { NothingMatches } from './paged-list.tsx'
import { section, TimelineList } from './timeline-list.tsx'
import { rowOf, snapshotEntry, type TimelineRow } from './timeline-rows.ts'

interface SearchResultsProps {
  readonly search: string
  readonly filter: TimelineFilter
  readonly hasTurns: boolean
  readonly selectedId: string
  readonly onSelectFile: (path: string) => void
}

const MOST_MATCHES = 50

/** What the details show for a version: the prompt that made the change, or else the snapshot with the text. */
const targetOf = ({ turn, snapshot_id }: FoundVersion): string | null => (turn === null ? snapshot_id : turnRowId(turn))

export function SearchResults({ search, filter, hasTurns, selectedId, onSelectFile }: SearchResultsProps): ReactNode {
  const dir = useDir()
  const all = !hasTurns || filter === 'autosave'
  const saved = useQuery('checkpoints.list', { dir, all, search }, { keepPrevious: true })
  const text = search.slice(0, LONGEST_SEARCH_CHARACTERS)
  const found = useQuery('history.search', { dir, text, limit: MOST_MATCHES }, { keepPrevious: true })
  const [chosen, setChosen] = useState<{ readonly id: string; readonly target: string } | null>(null)

  const isBy = (agent: Agent | null): boolean => filter === 'all' || filter === agent
  const isShown = ({ agent, kind, trigger }: Metadata): boolean =>
    isBy(agent) || filter === trigger || (filter === 'checkpoints' && kind === 'checkpoint')
  const turns = found.value?.turns.filter(({ agent }) => isBy(agent)) ?? []
  const versions = found.value?.versions.filter(({ author }) => isBy(author.agent) || filter === author.kind) ?? []
  const newest = found.value?.more ? ' (the newest matches)' : ''
  const lines = [
    ...section(
      'prompts',
      `Prompts${newest}`,
      turns.map((turn) => rowOf({ kind: 'turn', turn })),
    ),
    ...section(
      'code',
      `Code${newest}`,
      versions.map((version) => ({
        id: `${version.change} ${version.snapshot_id} ${version.at} ${version.path}`,
        kind: 'version',
        version,
      })),
    ),
    ...section(
      'checkpoints',
      'Checkpoints',
      (saved.value ?? []).filter(isShown).map((each) => rowOf(snapshotEntry(each))),
    ),
  ]

  function select(row: TimelineRow): void {
    const target = row.kind === 'version' ? (targetOf(row.version) ?? selectedId) : row.id
    setChosen({ id: row.id, target })
    selectSnapshot(target)
    if (row.kind === 'version') onSelectFile(row.version.path)
  }

  if (lines.length === 0) {
    if (!saved.value) return <Pending query={saved} label="Searching…" />
    if (!found.value) return <Pending query={found} label="Searching…" />
    const { unread } = found.value
    return (
      <NothingMatches>
        Search looks at prompts, checkpoints, paths and the saved versions of your files.
        {unread > 0 && ` It left out ${counted(unread, 'version')} that it could not search.`}
      </NothingMatches>
    )
  }
  const error = found.error ?? saved.error
  return (
    <>
      {error && <ErrorBanner error={error} />}
      <TimelineList
        lines={lines}
        selectedId={chosen?.target === selectedId ? chosen.id : selectedId}
        onSelect={select}
      />
    </>
  )
}
