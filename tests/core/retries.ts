import { until } from '#dev/rig';
import type { Fixture } from './fixture.js';

export function retrySuite(f: Fixture) {
  const gaps = (hits) => hits.slice(1).map(({ at }, n) => at - hits[n].at);
  const operate = (action: string, body: object) => f.api.post(`/v1/dead-letters/${action}`, body);

  it('retries three times by default, doubling from 200 ms, then makes a dead letter', async () => {
    f.on('L1', () => ({ throw: 'boom' }));
    const record = await f.api.run({ eventType: 'L1', payload: { id: 'L1' } });
    expect(record).toMatchObject({
      status: 'dead',
      runs: [{ attempts: 4, error: { code: 'EXECUTOR_THREW', message: 'Error: boom' } }],
    });
    expect(f.hits('L1').map(({ body }) => body.attempt)).toEqual([1, 2, 3, 4]);
    gaps(f.hits('L1')).forEach((gap, n) => expect(gap).toBeGreaterThanOrEqual(200 * 2 ** n - 2));
  });

  it('drops an L2 event after one retry, with a warning', async () => {
    f.failOn('L2');
    const record = await f.api.run({ eventType: 'L2', payload: { id: 'L2' } });
    expect(record).toMatchObject({
      status: 'dropped',
      runs: [{ attempts: 2, error: { code: 'EXECUTOR_FAILED', message: 'it broke' } }],
    });
    await until('the warning', () =>
      new RegExp(`"level":"warn".*${record.eventId}.*ended as dropped`).test(f.install.logs),
    );
  });

  it('pages for an L0 event after five retries, and not for a page that fails in its turn', async () => {
    f.failOn('L0');
    const record = await f.api.run({ eventType: 'L0', correlationId: 'paging', payload: { id: 'L0' } });
    expect(record).toMatchObject({ status: 'manual', runs: [{ attempts: 6 }] });
    // The page's payload has no id, so it is known by the type of the event that it is about, and fails likewise.
    const [page] = await until('the page', async () => {
      const pages = await f.api.list('/v1/events?correlationId=paging&routeId=pager&status=manual');
      return pages.length > 0 && pages;
    });
    expect(page).toMatchObject({
      source: 'reach',
      payload: { eventId: record.eventId, agent: 'first', error: { message: 'it broke' } },
    });
    await f.api.run({ eventType: 'plain', priority: 'high' });
    expect(await f.api.list('/v1/events?correlationId=paging')).toHaveLength(2);
  });

  it('does not retry a permanent failure, of the executor or of a tool', async () => {
    f.failOn('for good', undefined, { retryable: false });
    expect(await f.api.run({ eventType: 'L1', payload: { id: 'for good' } })).toMatchObject({
      status: 'dead',
      runs: [{ attempts: 1 }],
    });
    f.service.on('/write', () => ({ status: 422 }));
    expect(await f.api.run({ eventType: 'write', payload: { id: 'refused' } })).toMatchObject({
      status: 'dead',
      runs: [{ attempts: 1, error: { code: 'TOOL_FAILED', status: 422 } }],
    });
  });

  it.each([
    ['seconds', () => '1', 1000],
    ['a date', () => new Date(Date.now() + 2000).toUTCString(), 500],
    ['a day, which is capped', () => '86400', 1500],
  ])('honours Retry-After in %s', async (id, header, atLeastMs) => {
    f.service.on('/write', () =>
      f.hits(id, '/write').length === 1 ? { status: 429, headers: { 'retry-after': header() } } : {},
    );
    expect(await f.api.run({ eventType: 'write', payload: { id } })).toMatchObject({
      status: 'succeeded',
      runs: [{ attempts: 2 }],
    });
    expect(gaps(f.hits(id, '/write'))[0]).toBeGreaterThanOrEqual(atLeastMs - 2);
  });

  it('holds no slot while it waits to retry', async () => {
    f.failOn('backing off');
    const id = await f.api.send({ eventType: 'narrow', payload: { id: 'backing off' } });
    const { waitingOn } = await f.api.recordWhen(id, ({ status }) => status === 'waiting');
    expect(waitingOn!.reason).toBe('retry');
    expect(waitingOn!.until! - waitingOn!.since).toBeGreaterThanOrEqual(60_000);
    expect((await f.api.run({ eventType: 'narrow' })).status).toBe('succeeded');
  });

  it('times an attempt out and aborts its signal', async () => {
    const release = f.hold('too slow');
    expect(await f.api.run({ eventType: 'slow', payload: { id: 'too slow' } })).toMatchObject({
      status: 'dead',
      runs: [{ attempts: 2, error: { code: 'TIMEOUT', layer: 'timeout', limit: 300 } }],
    });
    await f.reached('too slow', 2, '/aborted');
    release();
  });

  it('replays only what failed, repeats no write, is not taken for a duplicate, and can be done again', async () => {
    f.failOn('replayed', ({ agent }) => agent === 'writer');
    const { eventId } = await f.api.run({
      eventType: 'write-then',
      bizKey: 'replayed',
      payload: { id: 'replayed', ask: true },
    });
    expect(
      (await f.api.list('/v1/dead-letters?agent=writer&code=EXECUTOR_FAILED&bizKey=replayed')).map(
        (record) => record.eventId,
      ),
    ).toEqual([eventId]);
    expect(await operate('replay', { eventIds: [eventId] })).toMatchObject({ status: 202, body: { total: 1 } });
    await f.api.recordWhen(eventId, ({ status, replays }) => status === 'dead' && replays === 1);
    f.on('replayed', () => undefined);
    await operate('replay', { filter: { bizKey: 'replayed' } });
    expect(await f.api.recordWhen(eventId, ({ status }) => status === 'succeeded')).toMatchObject({
      replays: 2,
      runs: [{ attempts: 1 }, { attempts: 1 }],
    });
    expect(f.hits('replayed').map(({ body }) => body.agent)).toEqual(['second', 'writer', 'writer', 'writer']);
    expect(f.hits('replayed', '/write')).toHaveLength(1);
    expect((await operate('replay', { eventIds: [eventId] })).body.total).toBe(0);
    expect(await f.api.list('/v1/dead-letters?bizKey=replayed')).toEqual([]);
  });

  it('replays many at the chosen rate, with progress', async () => {
    f.failOn('many');
    await f.api.sendAll(
      Array.from({ length: 300 }, () => ({ eventType: 'once', correlationId: 'many', payload: { id: 'many' } })),
    );
    await until(
      '300 dead letters',
      async () => (await f.api.list('/v1/dead-letters?correlationId=many')).length === 300,
    );
    f.on('many', () => undefined);
    const startedAt = Date.now();
    const { body } = await operate('replay', { correlationId: 'many', ratePerSec: 200 });
    expect(body).toMatchObject({ status: 'running', total: 300 });
    await until('the replay', async () => (await f.api.get(`/v1/replays/${body.replayId}`)).body.done === 300);
    expect(Date.now() - startedAt).toBeGreaterThan(1200);
    await until(
      '300 successes',
      async () => (await f.api.list('/v1/events?correlationId=many&status=succeeded')).length === 300,
    );
    expect(f.hits('many')).toHaveLength(600);
  });

  it('discards only what is named', async () => {
    f.failOn('discarded');
    const [kept, gone] = await Promise.all(
      [1, 2].map(() => f.api.run({ eventType: 'once', payload: { id: 'discarded' } })),
    );
    expect(await operate('discard', {})).toMatchObject({ status: 400, body: { field: 'eventIds' } });
    await operate('discard', { eventIds: [gone.eventId] });
    await f.api.recordWhen(gone.eventId, ({ status }) => status === 'dropped');
    expect((await f.api.record(kept.eventId)).status).toBe('dead');
  });

  it.each([
    ['happened', 1, { ticket: 7 }],
    ['resend', 2, { sent: true }],
  ])('asks a person about a write of unknown outcome, who says %s', async (outcome, sendings, output) => {
    f.service.on('/write', (_hit, response) => void response.destroy());
    const { eventId, ...record } = await f.api.run({ eventType: 'write', payload: { id: outcome } });
    expect(record).toMatchObject({ status: 'manual', runs: [{ attempts: 1, error: { code: 'OUTCOME_UNKNOWN' } }] });
    f.service.on('/write', () => ({ body: { sent: true } }));
    await operate('replay', { eventIds: [eventId] });
    await f.api.recordWhen(eventId, ({ status, replays }) => status === 'manual' && replays === 1);
    await operate('resolve', { eventIds: [eventId], outcome, result: { ticket: 7 } });
    expect((await f.api.recordWhen(eventId, ({ status }) => status === 'succeeded')).runs[0].output).toEqual(output);
    expect(f.hits(outcome, '/write')).toHaveLength(sendings);
  });
}
