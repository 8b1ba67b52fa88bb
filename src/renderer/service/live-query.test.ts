import { expect, test, vi } from 'vitest'
import { BelayError } from '../../shared/errors.ts'
import { createLiveQuery } from './live-query.ts'

test('refreshes during a request share one more request, which starts after it', async () => {
  const answers: ((value: string) => void)[] = []
  const query = createLiveQuery(() => new Promise<string>((resolve) => answers.push(resolve)))
  const first = query.refresh()
  await vi.waitFor(() => expect(answers).toHaveLength(1))

  const later = Promise.all([query.refresh(), query.refresh(), query.refresh()])
  answers[0]?.('old')
  await first
  await vi.waitFor(() => expect(answers).toHaveLength(2))
  expect(query.store.getState().value).toBe('old')
  answers[1]?.('new')
  await later

  expect(answers).toHaveLength(2)
  expect(query.store.getState().value).toBe('new')
})

test('an equal answer changes nothing', async () => {
  const query = createLiveQuery(() => Promise.resolve([{ id: 'a' }]))
  await query.refresh()
  const before = query.store.getState()
  await query.refresh()
  expect(query.store.getState()).toBe(before)
})

test('a failure keeps the last value, and the next answer clears it', async () => {
  const fetch = vi.fn<() => Promise<number>>().mockResolvedValue(1)
  const query = createLiveQuery(fetch)
  await query.refresh()
  fetch.mockRejectedValueOnce(new BelayError('busy', 'Busy.', 'Wait.'))
  await query.refresh()
  expect(query.store.getState()).toEqual({ value: 1, error: { kind: 'busy', message: 'Busy.', hint: 'Wait.' } })
  await query.refresh()
  expect(query.store.getState()).toEqual({ value: 1, error: null })
})
