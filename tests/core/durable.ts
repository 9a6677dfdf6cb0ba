import { until } from '#dev/rig';
import type { Fixture } from './fixture.js';

export function durableSuite(f: Fixture) {
  const script = (name: string, payload: object = {}, rest: object = {}) => ({
    eventType: 'scripted',
    payload: { script: name, ...payload },
    ...rest,
  });
  const paid = (n: number, rest: object, ok = true) => ({ eventType: 'PAID', payload: { ok, n }, ...rest });
  const waiting = (id: string) => f.api.recordWhen(id, ({ status }) => status === 'waiting');
  const cancel = (id: string) => f.api.post(`/v1/events/${id}/cancel`);

  // These sleep for longer than a busy machine stalls, and do so while the tests before theirs run.
  let sleeper: string, forEver: string, racer: string;
  beforeAll(async () => {
    [forEver, sleeper, racer] = await f.api.sendAll([
      script('steps', { ms: 86_400_000 }, { eventType: 'single' }),
      script('steps', { ms: 4500 }, { eventType: 'single' }),
      script('race', {}, { correlationId: 'race' }),
      paid(1, { correlationId: 'race' }),
    ]);
  });

  it('runs a step once, through sleeps and a retry', async () => {
    f.on('stepped', () => ({ n: 1 }));
    const record = await f.api.run(script('steps', { id: 'stepped', ms: 20, failOnce: true }));
    expect(record.runs).toMatchObject([
      { status: 'succeeded', attempts: 2, output: { first: { n: 1 }, a: 'a', b: 'b' } },
    ]);
    expect(f.hits('stepped', '/step')).toHaveLength(1);
  });

  it('resumes on a matching event of its own correlation, and gives each wait another', async () => {
    await f.api.run(paid(0, { correlationId: 'cart' }));
    const id = await f.api.send(script('wait', { twice: true }, { correlationId: 'cart' }));
    expect((await waiting(id)).waitingOn).toMatchObject({ reason: 'event', target: 'PAID' });
    for (const event of [
      paid(1, { correlationId: 'other' }),
      paid(2, { correlationId: 'cart' }, false),
      paid(3, { correlationId: 'cart' }),
      paid(4, { correlationId: 'cart' }),
    ])
      await f.api.run(event);
    expect((await f.api.ended(id)).runs[0].output).toEqual([3, 4]);
  });

  it('does not miss an event that came before the wait began', async () => {
    const release = f.hold('early');
    const id = await f.api.send(script('wait', { id: 'early', before: true, bizKey: 'invoice 9' }));
    await f.reached('early', 1, '/step');
    await f.api.run(paid(9, { bizKey: 'invoice 9' }));
    release();
    expect((await f.api.ended(id)).runs[0].output).toEqual([9, null]);
  });

  it('sees an awaited event that is still queued for its own agent', async () => {
    const release = f.hold('busy');
    await f.api.send({ eventType: 'narrow', payload: { id: 'busy' } });
    await f.reached('busy');
    const id = await f.api.send(script('wait', {}, { correlationId: 'behind' }));
    await waiting(id);
    await f.api.run({ eventType: 'stages' });
    await f.api.send(paid(5, { correlationId: 'behind', source: 'busy' }));
    expect((await f.api.ended(id)).runs[0].output).toEqual([5, null]);
    release();
  });

  it('replays a parent together with its dead sub-agent', async () => {
    f.failOn('pair spawned', undefined, { retryable: false });
    const { eventId } = await f.api.run(script('depend', { id: 'pair' }, { correlationId: 'pair' }));
    f.on('pair spawned', () => undefined);
    const release = f.hold('pair');
    expect((await f.api.post('/v1/dead-letters/replay', { correlationId: 'pair' })).body.total).toBe(2);
    await until(
      'the sub-agent',
      async () => (await f.api.list('/v1/events?correlationId=pair&status=succeeded')).length === 1,
    );
    release();
    await f.api.recordWhen(eventId, ({ status }) => status === 'succeeded');
    expect(f.hits('pair spawned')).toHaveLength(2);
  });

  it('answers a wait that times out with null, and refuses one with nothing to match within', async () => {
    expect((await f.api.run(script('wait', { timeoutMs: 50 }, { correlationId: 'silent' }))).runs[0].output).toEqual([
      null,
      null,
    ]);
    expect(await f.api.run(script('wait'))).toMatchObject({
      status: 'dead',
      runs: [{ attempts: 1, error: { message: expect.stringContaining('correlationId or a bizKey') } }],
    });
  });

  it("gives each parallel branch its own sub-agent's answer", async () => {
    const release = f.hold('branch a');
    f.on('branch c', () => void setTimeout(release, 100));
    const record = await f.api.run(script('spawnEach', { ids: ['branch a', 'branch b', 'branch c'] }));
    expect(record.runs[0].output).toEqual(['branch a', 'branch b', 'branch c']);
    expect(record.timeline.filter(({ name }) => name === 'spawn scripted')).toHaveLength(3);
  });

  it('cancels a run, its emitted and spawned children, and tells their signals', async () => {
    const releases = ['kin emitted', 'kin spawned'].map((id) => f.hold(id));
    const id = await f.api.send(script('family', { id: 'kin' }, { correlationId: 'kin' }));
    await Promise.all([f.reached('kin emitted'), f.reached('kin spawned')]);
    expect(await cancel(id)).toMatchObject({ status: 200, body: { status: 'cancelled' } });
    await until(
      'all three to be cancelled',
      async () => (await f.api.list('/v1/events?correlationId=kin&status=cancelled')).length === 3,
    );
    await Promise.all([f.reached('kin emitted', 1, '/aborted'), f.reached('kin spawned', 1, '/aborted')]);
    releases.forEach((release) => release());
  });

  it('cancels an event that is still queued or delayed, and refuses one that has ended', async () => {
    const release = f.hold('in the way');
    const blocker = await f.api.send({ eventType: 'narrow', payload: { id: 'in the way' } });
    await f.reached('in the way');
    for (const when of [{}, { deliverAt: Date.now() + 60_000 }]) {
      expect(
        (await cancel(await f.api.send({ eventType: 'narrow', ...when, payload: { id: 'never' } }))).body.status,
      ).toBe('cancelled');
    }
    release();
    await f.api.ended(blocker);
    await Promise.all([1, 2, 3, 4].map(() => f.api.run({ eventType: 'narrow' })));
    expect(f.hits('never')).toEqual([]);
    expect(await cancel(blocker)).toMatchObject({ status: 409, body: { code: 'ALREADY_ENDED' } });
    expect((await cancel('no-such-event')).status).toBe(404);
  });

  it.each([
    ['spin', 'risky', 'TIMEOUT'],
    ['spinOnPromises', 'risky', 'TIMEOUT'],
    ['exit', 'crashing', 'EXECUTOR_CRASHED'],
    ['stray', 'crashing', 'EXECUTOR_THREW'],
  ])("dead-letters an executor that does %s, and spends no innocent run's attempt", async (name, eventType, code) => {
    const release = f.hold(`beside ${name}`);
    const innocent = await f.api.send(script('relay', { id: `beside ${name}` }, { eventType: 'innocent' }));
    await f.reached(`beside ${name}`);
    expect(await f.api.run(script(name, {}, { eventType }))).toMatchObject({
      status: 'dead',
      runs: [{ attempts: 2, error: { code } }],
    });
    release();
    expect((await f.api.ended(innocent)).runs).toMatchObject([{ status: 'succeeded', attempts: 1 }]);
  });

  it('charges a sleep neither a slot nor the attempt', async () => {
    expect((await waiting(forEver)).waitingOn).toMatchObject({ reason: 'sleep', until: expect.any(Number) });
    const record = await f.api.ended(sleeper);
    expect(record.runs).toMatchObject([{ status: 'succeeded', attempts: 1 }]);
    const sleep = record.timeline.find(({ name }) => name === 'sleep')!;
    expect(sleep.endedAt! - sleep.startedAt).toBeGreaterThanOrEqual(4500);
  });

  it('sees the same winner of a race each time it is resumed', async () => {
    expect((await f.api.ended(racer)).runs[0].output).toBe('event');
  });
}
