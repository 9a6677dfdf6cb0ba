import { MARK } from '#flows';
import { Negotiator } from './negotiator.js';
import { StrandedAwards } from './stranded-awards.js';

afterEach(() => jest.useRealTimers());

it('asks the ledger nothing while no task is on offer or awarded', async () => {
  jest.useFakeTimers();
  const query = jest.fn(async () => []);
  const listeners = [];
  const [platform, ledger, gates, unused] = [
    { bus: { available: true } },
    { db: { query } },
    { afterRefresh: (listener) => listeners.push(listener) },
    {},
  ] as never[];
  const negotiator = new Negotiator(platform, ledger, gates, unused, unused);
  new StrandedAwards(platform, ledger, gates);
  negotiator.onModuleInit();
  const queriesAfter = async (...marked) => {
    query.mockClear();
    await Promise.all(listeners.map((listener) => listener(new Set(marked))));
    await jest.advanceTimersByTimeAsync(10_000);
    return query.mock.calls.length;
  };
  expect([await queriesAfter(MARK.host), await queriesAfter(MARK.offer), await queriesAfter(MARK.award)]).toEqual([
    0, 1, 1,
  ]);
  await negotiator.onModuleDestroy();
});
