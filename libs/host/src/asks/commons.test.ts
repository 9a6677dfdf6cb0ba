import type { Wait } from '#flows';
import type { Execution } from '../execution.js';
import { claimWaitOf } from './commons.js';

function waitFor(resources: unknown, held = 0) {
  const answers = Array.from({ length: held }, (_, n) => ({ claim: { token: n + 1 } }));
  const execution = { host: { platform: { settings: { resources: {} } } }, run: { answers } };
  return claimWaitOf(execution as unknown as Execution, { op: 'claim', input: JSON.stringify(resources) });
}

describe('the wait for a claim', () => {
  it('is the same for every spelling of its resources, and differs for any others', () => {
    const targetOf = (resources: unknown) => (waitFor(resources) as Wait).target;
    expect(targetOf(['/b/./c/', 'a'])).toBe(targetOf(['a', 'b//c']));
    const alike = [['a', 'b'], 'a, b', 'a (shared)', { resource: 'a', mode: 'shared' }];
    expect(new Set(alike.map(targetOf)).size).toBe(alike.length);
  });

  it('is refused to a run that piles up claims', () => {
    expect(waitFor('a', 100)).toMatchObject({ kind: 'claim' });
    expect(waitFor('a', 101)).toMatchObject({ code: 'INVALID_ARGUMENTS', retryable: false });
  });
});
