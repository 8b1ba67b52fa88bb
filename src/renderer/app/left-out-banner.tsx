import type { ReactNode } from 'react'
import { unsavedSize, type Problem } from '../../shared/projects.ts'
import { call } from '../service/bridge.ts'
import { useDir } from '../stores/project-scope.tsx'
import { showTab } from '../stores/projects-store.ts'
import { Banner, ErrorBanner } from '../ui/banner.tsx'
import { Button } from '../ui/button.tsx'
import { Sentence } from '../ui/text.tsx'
import { useAction } from '../ui/use-action.ts'
import { visible } from '../ui/visible.ts'

const MOST_SHOWN = 3

/** Names the largest paths that are not saved, each with its two answers. */
export function LeftOutBanners({ problems }: { readonly problems: readonly Problem[] }): ReactNode {
  const dir = useDir()
  const named = problems
    .flatMap(({ message, left_out }) => (left_out ? { message, ...left_out } : []))
    .toSorted((a, b) => Number(b.root === dir) - Number(a.root === dir))
  const rest = named.slice(MOST_SHOWN).map((item) => `\`${item.path}\` (${unsavedSize(item)})`)
  const hasUnnamed = problems.some(({ kind, left_out }) => kind === 'left_out' && !left_out)
  return (
    <>
      {named.slice(0, MOST_SHOWN).map((item) => (
        <LeftOutBanner key={`${item.root} ${item.path}`} {...item} />
      ))}
      {rest.length > 0 && (
        <Banner
          tone="warning"
          title={<Sentence text={`Also not saved: ${rest.join(', ')}${hasUnnamed ? ' and more' : ''}.`} />}
          actions={<Button onPress={() => showTab('settings')}>See all</Button>}
        />
      )}
    </>
  )
}

function LeftOutBanner(props: NonNullable<Problem['left_out']> & { readonly message: string }): ReactNode {
  const { root: dir, path, message, reason, can_include } = props
  const exclude = useAction(async () => {
    await call('coverage.exclude', { dir, path })
  })
  const include = useAction(async () => {
    await call('coverage.include', { dir, path })
  })
  const error = exclude.error ?? include.error
  return (
    <>
      <Banner
        tone="warning"
        title={<Sentence text={message} />}
        actions={
          <>
            {can_include && (
              <Button aria-label={`Save it anyway: ${visible(path)}`} isPending={include.pending} onPress={include.run}>
                Save it anyway
              </Button>
            )}
            <Button aria-label={`Leave it out: ${visible(path)}`} isPending={exclude.pending} onPress={exclude.run}>
              Leave it out
            </Button>
          </>
        }
      >
        <Sentence
          text={`${reason}. ${can_include ? 'If it is lost, Belay cannot bring it back.' : 'Belay saves it once it can read it.'}`}
        />
      </Banner>
      {error && <ErrorBanner error={error} />}
    </>
  )
}
