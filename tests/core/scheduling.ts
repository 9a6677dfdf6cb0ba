import { until } from '#dev/rig';
import type { Fixture } from './fixture.js';

export function schedulingSuite(f: Fixture) {
  const allEnded = (ids: string[]) => Promise.all(ids.map((id) => f.api.ended(id)));
  const times = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));

  // These are put off for longer than a busy machine stalls, and wait while the tests before theirs run.
  let deliverAt: number, delayed: string[], together: string[], burst: string[];
  beforeAll(async () => {
    deliverAt = Date.now() + 4500;
    const ordered = (id: string, n: number, when: object) => ({
      eventType: 'ordered',
      orderKey: id,
      ...when,
      payload: { id, n },
    });
    [delayed, together, burst] = await Promise.all(
      [
        [ordered('delayed', 0, { deliverAt }), ordered('delayed', 1, {})],
        times(20, (n) => ordered('together', n, { deliverAt })),
        ['a', 'b', 'a', undefined, 'a', undefined].map((doc, n) => ({
          eventType: 'debounced',
          payload: { id: 'debounced', doc, n },
        })),
      ].map((events) => f.api.sendAll(events)),
    );
  });

  it('shows and cancels events that came in a crowd and are still queued', async () => {
    const release = f.hold('doorstop');
    await f.api.send({ eventType: 'narrow', payload: { id: 'doorstop' } });
    await f.reached('doorstop');
    const ids = await f.api.sendAll(times(40, (n) => ({ eventType: 'narrow', payload: { id: 'crowd', n } })));
    await Promise.all(ids.map((id) => f.api.recordWhen(id, ({ status }) => status === 'running')));
    await f.api.post(`/v1/events/${ids[0]}/cancel`);
    release();
    expect((await allEnded(ids)).map(({ status }) => status)).toEqual(['cancelled', ...times(39, () => 'succeeded')]);
  });

  it('lets high overtake a backlog, and low move all the same', async () => {
    const release = f.hold('blocker');
    await f.api.send({ eventType: 'narrow', payload: { id: 'blocker' } });
    await f.reached('blocker');
    const ids = await f.api.sendAll(
      ['low', 'normal', 'high'].flatMap((priority) =>
        times(30, () => ({ eventType: 'narrow', priority, payload: { id: 'ranked', priority } })),
      ),
    );
    // A later event of each priority has run on the same host, so the backlog has reached it.
    await Promise.all(ids.map((id) => f.api.recordWhen(id, ({ status }) => status === 'running')));
    await Promise.all(['low', 'high'].map((priority) => f.api.run({ eventType: 'plain', priority })));
    release();
    await allEnded(ids);
    const order = f.hits('ranked').map(({ body }) => body.priority);
    expect(order.lastIndexOf('high')).toBeLessThan(42);
    expect(order.indexOf('low')).toBeLessThan(21);
  });

  it('keeps reserved slots for high, and sheds low only where told to', async () => {
    const release = f.hold('hog');
    const [, queued, low] = await f.api
      .sendAll([...times(2, () => ({ eventType: 'reserved', payload: { id: 'hog' } }))])
      .then(async (ids) => {
        await f.reached('hog');
        return [...ids, await f.api.send({ eventType: 'reserved', priority: 'low' })];
      });
    expect((await f.api.run({ eventType: 'reserved', priority: 'high' })).status).toBe('succeeded');
    const { timeline } = await f.api.recordWhen(low, ({ status }) => status === 'running');
    await until('the low event to be stale', () => Date.now() > timeline.at(-1)!.startedAt + 310);
    expect(f.hits('hog')).toHaveLength(1);
    release();
    expect(await allEnded([queued, low])).toMatchObject([
      { status: 'succeeded' },
      { status: 'dropped', error: { code: 'SHED' } },
    ]);
  });

  it('runs an order key one at a time and in order, through retries, past a dead head and whatever the priority', async () => {
    let running = 0;
    f.on('in order', async ({ n, attempt }) => {
      const overlapped = ++running > 1;
      await new Promise((resolve) => setTimeout(resolve, 2));
      running--;
      return overlapped
        ? { result: { success: false, retryable: false } }
        : (n === 5 || (n === 2 && attempt === 1)) && { throw: 'no' };
    });
    const records = await allEnded(
      await f.api.sendAll(
        times(12, (n) => ({
          eventType: 'ordered',
          orderKey: 'k',
          priority: n % 2 ? 'high' : 'low',
          payload: { id: 'in order', n },
        })),
      ),
    );
    expect(f.hits('in order').map(({ body }) => body.n)).toEqual([0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 9, 10, 11]);
    expect(records.flatMap(({ status }, n) => (status === 'succeeded' ? [] : n))).toEqual([5]);
  });

  it('lets a blocked key delay no other, and orders each agent on its own', async () => {
    const release = f.hold('blocked', ({ agent, n }) => agent === 'second' && n === 0);
    const ids = await f.api.sendAll(
      times(2, (n) => ({ eventType: 'ordered-stages', orderKey: 'blocked', payload: { id: 'blocked', n } })),
    );
    expect(
      await f.api.recordWhen(ids[1], ({ runs, waitingOn }) => runs[0]?.status === 'succeeded' && waitingOn),
    ).toMatchObject({ status: 'waiting', waitingOn: { reason: 'order', target: 'blocked' } });
    await allEnded(await f.api.sendAll(times(20, (n) => ({ eventType: 'ordered-stages', orderKey: `free ${n}` }))));
    release();
    await allEnded(ids);
    expect(f.hits('blocked').flatMap(({ body }) => (body.agent === 'second' ? body.n : []))).toEqual([0, 1]);
  });

  it('keeps one tenant to its share of the slots', async () => {
    const release = f.hold('greedy');
    const ids = await f.api.sendAll(times(8, () => ({ eventType: 'tenants', payload: { id: 'greedy', tenant: 'a' } })));
    await f.reached('greedy', 2);
    expect((await f.api.run({ eventType: 'tenants', payload: { tenant: 'b' } })).status).toBe('succeeded');
    expect(f.hits('greedy')).toHaveLength(2);
    release();
    expect((await allEnded(ids)).map(({ status }) => status)).toEqual(Array(8).fill('succeeded'));
  });

  it("starts runs no faster than the agent's rate, at no cost in attempts", async () => {
    const startedAt = Date.now();
    const records = await allEnded(
      await f.api.sendAll(times(16, () => ({ eventType: 'paced', payload: { id: 'paced' } }))),
    );
    expect(records.map(({ runs }) => runs[0].attempts)).toEqual(Array(16).fill(1));
    expect(f.hits('paced')).toHaveLength(16);
    expect(f.hits('paced').at(-1)!.at - startedAt).toBeGreaterThanOrEqual(1490);
  });

  it('delivers at deliverAt, and then at the tail of its key', async () => {
    const [record] = await allEnded(delayed);
    expect(f.hits('delayed').find(({ body }) => body.n === 0)!.at).toBeGreaterThanOrEqual(deliverAt);
    expect(f.hits('delayed').map(({ body }) => body.n)).toEqual([1, 0]);
    expect(record.timeline.map(({ name }) => name)).toContain('delay');
  });

  it('keeps the order of events that are due at the same moment', async () => {
    await allEnded(together);
    expect(f.hits('together').map(({ body }) => body.n)).toEqual(times(20, (n) => n));
  });

  it('runs only the last of a burst under each debounce key, and every event that has none', async () => {
    const records = await allEnded(burst);
    expect(records.map(({ error }) => error?.code)).toEqual([
      'DEBOUNCED',
      undefined,
      'DEBOUNCED',
      undefined,
      undefined,
      undefined,
    ]);
    expect(
      f
        .hits('debounced')
        .map(({ body }) => body.n)
        .sort(),
    ).toEqual([1, 3, 4, 5]);
  });
}
