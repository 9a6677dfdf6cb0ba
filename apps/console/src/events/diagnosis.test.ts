import { diagnose } from './diagnosis.js';

const error = { code: 'TIMEOUT', message: 'It took too long', retryable: true };
const open = (kind, name, rest = {}) => ({ kind, name, agent: 'billing', startedAt: 1000, endedAt: null, ...rest });

it.each([
  [{ status: 'accepted', timeline: [open('accept', 'x')] }, 'Accepted 4 s ago and stored, but not yet seen to run.'],
  [
    { status: 'running', timeline: [open('queue', 'billing')] },
    'Queued for 4 s: no host of billing has reported on it yet.',
  ],
  [
    { status: 'running', timeline: [open('run', 'billing'), open('tool', 'refund')] },
    'Running: billing has been in the tool refund for 4 s.',
  ],
  [
    { status: 'waiting', waitingOn: { reason: 'retry', since: 2000 }, timeline: [open('run', 'billing', { error })] },
    'Waiting 3 s so far for its next attempt, after TIMEOUT: It took too long.',
  ],
  [
    {
      status: 'dead',
      error,
      runs: [
        { agent: 'audit', status: 'succeeded' },
        { agent: 'billing', status: 'dead', attempts: 3 },
      ],
    },
    'Dead: billing failed after 3 attempts, with TIMEOUT: It took too long.',
  ],
  [{ status: 'dead', error: { ...error, toolId: 'crm' } }, 'Dead: it failed, with TIMEOUT from crm: It took too long.'],
  [
    { status: 'dead', error, runs: [{ agent: '', status: 'dead' }] },
    'Dead: it failed, with TIMEOUT: It took too long.',
  ],
  [
    {
      status: 'succeeded',
      runs: [
        { agent: 'first', status: 'failed', attempts: 1, error },
        { agent: 'second', status: 'succeeded', attempts: 1 },
      ],
    },
    'Succeeded in 0 ms, handled by second, after 1 failed attempt.',
  ],
  [{ status: 'unrouted', eventType: 'PING', source: 'shop' }, 'Unrouted: no route matched this PING from shop.'],
])('says what state an event is in and why: %#', (record, sentence) => {
  expect(diagnose({ acceptedAt: 0, runs: [], timeline: [], ...record } as never, 5000).sentence).toBe(sentence);
});
