import { blameLimit, outOfTime, timeLimit, writeDoesNotFit } from './stops.js';

const DEADLINE = { deadlineMs: 1000, usedMs: 700 };

it('goes by the nearer limit, and retries only after the attempt’s', () => {
  const stops = [200, 500].map((timeoutMs) =>
    outOfTime(timeLimit({ timeoutMs, usedMs: 0 }, DEADLINE), { stage: 'handle' }),
  );
  expect(stops).toMatchObject([
    { code: 'TIMEOUT', layer: 'timeout', limit: 200, retryable: true },
    { code: 'BUDGET_EXCEEDED', layer: 'deadline', limit: 1000, used: 700, retryable: false },
  ]);
});

it('lets a write start only if its whole timeout fits', () => {
  const time = timeLimit({ usedMs: 0 }, DEADLINE);
  expect([300, 301].map((timeoutMs) => writeDoesNotFit(time, 't', timeoutMs)?.stage)).toEqual([undefined, 'admit']);
});

it('blames the deadline only for a timeout that it cut short', () => {
  const time = timeLimit({ usedMs: 0 }, DEADLINE);
  const error = { code: 'TIMEOUT', budget: 'timeoutMs', stage: 'connect', toolId: 't', message: '', retryable: true };
  expect(blameLimit(error, time, 300)).toBe(error);
  expect(blameLimit(error, time, 301)).toMatchObject({ layer: 'deadline', stage: 'connect', toolId: 't', used: 1000 });
});
