import { until } from '#dev/rig';
import type { Fixture } from './fixture.js';

export function routingSuite(f: Fixture) {
  const agentsOf = ({ runs }) => runs.map(({ agent, status }) => `${agent} ${status}`);

  it('runs equal orders together, and the next stage once both have succeeded', async () => {
    const release = f.hold('join', ({ agent }) => agent === 'second');
    const id = await f.api.send({ eventType: 'stages', payload: { id: 'join' } });
    const midway = await f.api.recordWhen(
      id,
      (record) => agentsOf(record).join() === 'first succeeded,second running,third pending',
    );
    expect(midway.timeline.filter(({ endedAt }) => endedAt === null)).toMatchObject([
      { kind: 'run', agent: 'second', status: 'open' },
    ]);
    release();
    expect((await f.api.ended(id)).status).toBe('succeeded');
    expect(f.hits('join').at(-1)!.body).toMatchObject({
      agent: 'third',
      previous: { first: 'first', second: 'second' },
    });
  });

  it('skips later stages after a sync target fails', async () => {
    f.failOn('broken stage', ({ agent }) => agent === 'first');
    const record = await f.api.run({ eventType: 'stages', payload: { id: 'broken stage' } });
    expect([record.status, ...agentsOf(record)]).toEqual(['dead', 'first dead', 'second succeeded', 'third skipped']);
  });

  it('lets an async target hold up neither the next stage nor a wait', async () => {
    const release = f.hold('aside', ({ agent }) => agent === 'first');
    const { body } = await f.api.post('/v1/events?wait=30000', {
      eventType: 'async',
      source: 'test',
      payload: { id: 'aside' },
    });
    expect(body).toMatchObject({
      status: 'running',
      runs: [{ agent: 'first' }, { agent: 'second', status: 'succeeded' }],
    });
    release();
    expect((await f.api.ended(body.eventId)).status).toBe('succeeded');
  });

  it.each([
    ['order', 100, ['audit', 'order']],
    ['order', 99, ['order']],
    ['order.paid', 100, ['any-order']],
  ])(
    'routes %s of %d by priority, then file order, going on only after continue',
    async (eventType, total, routeIds) => {
      expect((await f.api.run({ eventType, payload: { total } })).runs.map(({ routeId }) => routeId)).toEqual(routeIds);
    },
  );

  it('keeps an unrouted event whole', async () => {
    expect(await f.api.run({ eventType: 'nobody', payload: { a: 1 } })).toMatchObject({
      status: 'unrouted',
      payload: { a: 1 },
      runs: [],
    });
  });

  it('deduplicates per source and type, or across a route where it says so', async () => {
    const statuses = [];
    for (const [eventType, source] of [
      ['plain', 'a'],
      ['plain', 'b'],
      ['once', 'a'],
      ['plain', 'a'],
      ['span.a', 'a'],
      ['span.b', 'b'],
    ]) {
      statuses.push((await f.api.run({ eventType, source, bizKey: 'shared' })).status);
    }
    expect(statuses).toEqual(['succeeded', 'succeeded', 'succeeded', 'duplicate', 'succeeded', 'duplicate']);
  });

  it('treats events without a business key, or on a route without dedup, as distinct', async () => {
    for (const eventType of ['write', 'write', 'undeduplicated', 'undeduplicated']) {
      await f.api.run({ eventType, bizKey: eventType === 'write' ? undefined : 'same', payload: { id: 'distinct' } });
    }
    expect(f.hits('distinct', '/write')).toHaveLength(4);
  });

  it("runs a sender's id once, and does not confuse another sender's with it", async () => {
    const post = (source: string) =>
      f.api.post('/v1/events?wait=30000', {
        eventType: 'plain',
        source,
        eventId: 'order-7',
        payload: { id: 'own id' },
      });
    for (const source of ['shop', 'shop', 'warehouse'])
      expect((await post(source)).body).toMatchObject({ eventId: 'order-7', source, status: 'succeeded' });
    expect(f.hits('own id')).toHaveLength(2);
  });

  it('opens a new window only once the time has passed and the first event has ended', async () => {
    const event = { eventType: 'brief', bizKey: 'brief', payload: { id: 'brief', ask: true } };
    const release = f.hold('brief');
    const first = await f.api.send(event);
    const { acceptedAt } = await f.api.recordWhen(first, ({ runs }) => runs[0]?.status === 'running');
    await until('the window to pass', () => Date.now() > acceptedAt + 1000);
    expect((await f.api.run(event)).duplicateOf).toBe(first);
    release();
    await f.api.ended(first);
    await until('a new window', async () => (await f.api.run(event)).status === 'succeeded');
    expect(f.hits('brief', '/write')).toHaveLength(2);
  });

  it('keeps a window open while its event is only queued, or waits for a person, and no longer', async () => {
    const release = f.hold('ahead');
    await f.api.send({ eventType: 'narrow', payload: { id: 'ahead' } });
    await f.reached('ahead');
    f.service.on('/write', (_hit, response) => void response.destroy());
    const events = [
      { eventType: 'brief-narrow', bizKey: 'queued' },
      { eventType: 'brief', bizKey: 'manual', payload: { id: 'manual' } },
    ];
    const ids = await f.api.sendAll(events);
    const { acceptedAt } = await f.api.ended(ids[1]);
    f.service.on('/write', undefined);
    await until('the windows to pass', () => Date.now() > acceptedAt + 1000);
    for (const [n, event] of events.entries()) expect((await f.api.run(event)).duplicateOf).toBe(ids[n]);

    release();
    await f.api.post('/v1/dead-letters/resolve', { eventIds: [ids[1]], outcome: 'happened' });
    for (const id of ids) await f.api.recordWhen(id, ({ status }) => status === 'succeeded');
    for (const event of events) expect((await f.api.run(event)).status).toBe('succeeded');
  });

  it('gives a parent that runs three times one child', async () => {
    const parent = await f.api.run({
      eventType: 'scripted',
      correlationId: 'one child',
      payload: { script: 'emitThenFail', id: 'one child' },
    });
    const children = new Set(parent.timeline.flatMap(({ eventId }) => eventId ?? []));
    expect([parent.runs[0].attempts, children.size]).toEqual([3, 1]);
    expect(await f.api.ended([...children][0])).toMatchObject({
      status: 'succeeded',
      source: 'agent.scripted',
      correlationId: 'one child',
    });
    expect(f.hits('one child')).toHaveLength(1);
  });

  it('refuses an unregistered tool, and logs why', async () => {
    const { runs } = await f.api.run({ eventType: 'scripted', payload: { script: 'call', toolId: 'wrote' } });
    expect(runs[0].output).toMatchObject({ success: false, error: { code: 'TOOL_NOT_REGISTERED', retryable: false } });
    await until('the log line', () =>
      /"agent":"scripted","toolId":"wrote","code":"TOOL_NOT_REGISTERED".*No tool is named wrote/.test(f.install.logs),
    );
  });

  it('gives up on an absent agent at maxWaitMs', async () => {
    expect(await f.api.run({ eventType: 'impatient' })).toMatchObject({
      status: 'dead',
      error: { code: 'BUDGET_EXCEEDED', budget: 'maxWaitMs', stage: 'agent', limit: 200 },
    });
  });
}
