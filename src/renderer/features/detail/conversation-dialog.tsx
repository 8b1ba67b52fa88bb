import { Copy } from 'lucide-react'
import type { ReactNode } from 'react'
import { AGENT_NAMES } from '../../../shared/agents.ts'
import { copyText } from '../../service/bridge.ts'
import { closeDialog, type DialogOf } from '../../stores/dialog-store.ts'
import { Banner } from '../../ui/banner.tsx'
import { Button } from '../../ui/button.tsx'
import { CommandButton } from '../../ui/command-button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Preformatted, Sentence } from '../../ui/text.tsx'

const FILES = {
  back: 'The files have gone back.',
  partly: 'The files have gone back, but for some that could not be changed.',
  untouched: 'No file was changed.',
} as const

const close = (): void => closeDialog('conversation')

/** The end of going back: how to open the new conversation, or why there is none. */
export function ConversationDialog({ agent, prepared, files }: DialogOf<'conversation'>): ReactNode {
  const { conversation, problem } = prepared
  const memory = conversation?.is_fresh
    ? 'That was its first prompt, so the new conversation starts empty.'
    : 'It remembers only what came before that prompt.'
  return (
    <Dialog
      size="large"
      title={conversation ? 'Open the new conversation' : 'The conversation could not go back'}
      subtitle={FILES[files]}
      onClose={close}
      footer={
        <>
          <Button onPress={close}>Close</Button>
          {conversation && (
            <CommandButton variant="primary" icon={Copy} run={() => copyText(conversation.shell_line, 'the command')}>
              Copy
            </CommandButton>
          )}
        </>
      }
    >
      {conversation ? (
        <>
          <p>Quit {AGENT_NAMES[agent]}, then run this in a terminal:</p>
          <Preformatted text={conversation.shell_line} />
          <p>{memory} The old one is unchanged.</p>
        </>
      ) : (
        <Banner tone="warning" title={<Sentence text={problem ?? ''} />} />
      )}
    </Dialog>
  )
}
