import { IdMaker } from '#events';
import { planFlow } from '#flows';
import { readLive } from '#platform';
import { openHotState } from '#state';
import { Crowd, Withheld } from './withheld.js';

const ids = new IdMaker();
let hot, withheld, crowd;

function add(fields = {}, route = {}) {
  const id = ids.next();
  const event = { eventId: id, eventType: 'A', source: 's', bizKey: id, ...fields } as never;
  const flow = planFlow({ id, event }, [{ routeId: 'r', matchWhen: {}, targets: [{ agent: 'a' }], ...route }], 0);
  return withheld.add(flow, `record of ${id}`, crowd, Date.now()) ? id : undefined;
}

beforeEach(async () => {
  hot = await openHotState({ kind: 'memory', maxClaims: 10 } as never);
  withheld = new Withheld({ hot } as never);
  crowd = new Crowd();
  jest.useFakeTimers();
});
afterEach(() => jest.useRealTimers());

it('stores the record of a flow that goes on, and never that of one which ends first', async () => {
  const [slow, quick] = [add(), add()];
  await jest.advanceTimersByTimeAsync(200);
  expect([withheld.take(quick), await readLive(hot, slow)]).toEqual([`record of ${quick}`, undefined]);
  await jest.advanceTimersByTimeAsync(100);
  expect([await readLive(hot, slow), await readLive(hot, quick)]).toEqual([`record of ${slow}`, undefined]);
  expect([withheld.take(slow), jest.getTimerCount()]).toEqual([undefined, 0]);
});

it('keeps the offsets of a crowd until each record is stored or dropped', async () => {
  const settled = jest.fn();
  void crowd.settled.promise.then(settled);
  withheld.take([add(), add()][0]);
  await jest.advanceTimersByTimeAsync(299);
  expect(settled).not.toHaveBeenCalled();
  await jest.advanceTimersByTimeAsync(1);
  expect(settled).toHaveBeenCalled();
});

it('withholds no record that an alias or the end of a window depends on', () => {
  expect([add({ eventId: 'mine' }), add({}, { deduplicate: { ttlSec: 1 } })]).toEqual([undefined, undefined]);
});

it('rests for a while after most had to be stored', async () => {
  add();
  await jest.advanceTimersByTimeAsync(300);
  expect(add()).toBeUndefined();
  await jest.advanceTimersByTimeAsync(3000);
  expect(add()).toBeDefined();
});
