import { Meter } from './meter.js';

function meterOf({ handled = 10, calls = 0, counts = [10] }) {
  const system = { hasRecorded: async () => true, recorded: async () => counts.shift(), logs: () => '' };
  return new Meter(system, { handled, calls, lastKeys: [] }, { self: [process.pid] });
}

it('stops the clock only once every completion is recorded', async () => {
  const counts = [8, 9, 10];
  const { cpuUs } = await meterOf({ counts }).settle(10, {});
  expect(counts).toEqual([]);
  expect(cpuUs.self).toBeGreaterThan(0);
});

it.each([
  [{ handled: 11 }, 'handled 11 of 10'],
  [{ counts: [11] }, 'recorded 11'],
  [{ calls: 1 }, 'calls 1 of 0'],
])('fails a run whose counts disagree: %j', (figures, message) =>
  expect(meterOf(figures).settle(10, {})).rejects.toThrow(message),
);
