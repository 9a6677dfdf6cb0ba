import type { Flow } from '#flows';
import { entriesFor } from './remember.js';

it('hides masked values in what a task changed, and in its targets', () => {
  const flow = { runs: [{ offer: { need: { capabilities: ['bill'], resources: ['cards/7394'] } } }] } as Flow;
  const changes = [{ resource: 'cards/7394', change: 'pin set to 7394' }];
  const ending = { run: 0, offer: 1, agent: 'a', status: 'succeeded', attempts: 0, runMs: 1, costMicroUsd: 0, changes };
  const shown = { target: 'cards/[masked]' };
  expect(
    entriesFor(flow, { kind: 'award-ended', ...ending }, 0, (text) => text.replaceAll('7394', '[masked]')),
  ).toMatchObject([
    { kind: 'change', target: 'cards/7394', shown, reason: 'pin set to [masked]' },
    { kind: 'completion', target: 'cards/7394', shown },
  ]);
});
