import { MARK } from '#flows';
import { Watched } from './watched.js';

it('asks the ledger from the moment a wait begins until a later refresh finds none', async () => {
  let refreshed;
  const query = jest.fn(async () => []);
  const watched = new Watched({ db: { available: true, query } }, { afterRefresh: (told) => (refreshed = told) });
  const asks = async () => {
    query.mockClear();
    await watched.among([{ eventId: 'e', eventType: 'PAID', source: 'shop' }]);
    return query.mock.calls.length > 0;
  };
  expect(await asks()).toBe(false);
  const before = performance.now();
  watched.notice();
  refreshed(new Set(), before);
  expect(await asks()).toBe(true);
  refreshed(new Set(), performance.now() + 1);
  expect(await asks()).toBe(false);
  refreshed(new Set([MARK.watch]), performance.now() + 1);
  expect(await asks()).toBe(true);
});
