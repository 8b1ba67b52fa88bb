import { useState, type ReactNode } from 'react'
import { counted } from '../../../shared/format.ts'
import { unsavedFirst, unsavedSize, type LeftOutPath } from '../../../shared/projects.ts'
import { call } from '../../service/bridge.ts'
import { refreshQueries, useQuery } from '../../service/use-query.ts'
import { useDir } from '../../stores/project-scope.tsx'
import { ErrorBanner } from '../../ui/banner.tsx'
import { Button } from '../../ui/button.tsx'
import { Row, Section } from '../../ui/page.tsx'
import { Pending } from '../../ui/states.tsx'
import { FilePath, Muted, Sentence } from '../../ui/text.tsx'
import { useAction } from '../../ui/use-action.ts'
import { visible } from '../../ui/visible.ts'
import { NumberRow, PatternsRow } from './setting-rows.tsx'
import styles from './settings.module.css'

const FIRST_PATHS = 8
const MORE_PATHS = 100

export function FilesSection(): ReactNode {
  return (
    <Section
      title="What is saved"
      description="Everything in the folder, git-ignored files too, apart from what is listed here."
    >
      <LeftOut />
      <PatternsRow
        setting="files.include"
        title="Always include"
        description="Patterns, as in .gitignore."
        example="data/"
      />
      <PatternsRow
        setting="files.exclude"
        title="Always leave out"
        description="Patterns, as in .gitignore."
        example="*.log"
      />
      <NumberRow setting="files.max_file_mb" title="Largest file" description="Bigger files are left out." unit="MB" />
      <NumberRow
        setting="files.max_folder_mb"
        title="Largest ignored folder"
        description="A bigger folder that git ignores is left out."
        unit="MB"
      />
      <NumberRow
        setting="files.max_folder_files"
        title="Most files in an ignored folder"
        description="A folder with more is left out, if git ignores it."
        unit="files"
      />
    </Section>
  )
}

function LeftOut(): ReactNode {
  const coverage = useQuery('coverage.get', { dir: useDir() })
  const [limit, setLimit] = useState(FIRST_PATHS)
  if (!coverage.value) return <Pending query={coverage} label="Checking what is left out…" />
  const { left_out, files_total } = coverage.value
  const leftOut =
    left_out.length === 0
      ? 'Nothing is left out.'
      : `${counted(
          left_out.reduce((sum, { files = 1 }) => sum + files, 0),
          'path',
        )} left out, which no checkpoint holds.`
  return (
    <Row title="Left out" description={`${counted(files_total, 'file')} saved. ${leftOut}`}>
      {left_out.length > 0 && (
        <ul className={styles.leftOut} aria-label="Left out">
          {unsavedFirst(left_out)
            .slice(0, limit)
            .map((entry) => (
              <LeftOutRow key={entry.path} {...entry} />
            ))}
        </ul>
      )}
      {left_out.length > limit && (
        <Button variant="quiet" size="small" onPress={() => setLimit(limit + MORE_PATHS)}>
          Show more
        </Button>
      )}
    </Row>
  )
}

function LeftOutRow({ path, reason, can_include, unsaved, files }: LeftOutPath): ReactNode {
  const dir = useDir()
  const include = useAction(async () => {
    await call('coverage.include', { dir, path })
    await refreshQueries()
  })
  const exclude = useAction(async () => {
    await call('coverage.exclude', { dir, path })
    await refreshQueries()
  })
  const error = include.error ?? exclude.error
  const size = unsaved ? unsavedSize(unsaved) : files && counted(files, 'file')
  return (
    <li>
      <div className={styles.leftOutLine}>
        <code>
          <FilePath path={path} />
        </code>
        <Muted>
          <Sentence text={size ? `${size} · ${reason}` : reason} />
        </Muted>
        <div className={styles.leftOutActions}>
          {unsaved && (
            <Button
              size="small"
              aria-label={`Leave out ${visible(path)}`}
              isPending={exclude.pending}
              onPress={exclude.run}
            >
              Leave out
            </Button>
          )}
          {can_include && (
            <Button
              size="small"
              aria-label={`Include ${visible(path)}`}
              isPending={include.pending}
              onPress={include.run}
            >
              Include
            </Button>
          )}
        </div>
      </div>
      {error && <ErrorBanner error={error} />}
    </li>
  )
}
