import { until } from '#dev/rig';
import type { Fixture } from './fixture.js';

export function apiSuite(f: Fixture) {
  const event = (rest: object) => JSON.stringify({ eventType: 'ignored', source: 'test', ...rest });

  it.each([{ authorization: '' }, { authorization: 'Bearer wrong' }, { authorization: 'Basic abc' }])(
    'refuses %j',
    async (headers) => {
      for (const [method, path] of [
        ['POST', '/v1/events'],
        ['POST', '/v1/events/batch'],
        ['GET', '/v1/events'],
        ['GET', '/%761/events'],
      ]) {
        const response = await f.api.request(method, path, undefined, headers);
        expect(response).toMatchObject({ status: 401, body: { status: 401, code: 'UNAUTHENTICATED' } });
        expect(response.headers.get('content-type')).toContain('application/problem+json');
      }
    },
  );

  it.each([
    ['no source', '{"eventType":"a"}', 400, 'INVALID_EVENT', 'source', /required/],
    ['an empty type', event({ eventType: '' }), 400, 'INVALID_EVENT', 'eventType', /empty/],
    ['a list as payload', event({ payload: [] }), 400, 'INVALID_EVENT', 'payload', /object/],
    [
      'a long number as payload',
      '{"eventType":"a","source":"b","payload":12345678901234567890}',
      400,
      'INVALID_EVENT',
      'payload',
      /object/,
    ],
    ['an unknown priority', event({ priority: 'urgent' }), 400, 'INVALID_EVENT', 'priority', /high, normal or low/],
    ['a misspelt field', event({ bizkey: 'a' }), 400, 'INVALID_EVENT', 'bizkey', /nearest is bizKey/],
    ['a time with no zone', event({ deliverAt: '2027-01-02T03:04:05' }), 400, 'INVALID_EVENT', 'deliverAt', /zone/],
    [
      'a day that does not exist',
      event({ occurredAt: '2027-02-30T00:00:00Z' }),
      400,
      'INVALID_EVENT',
      'occurredAt',
      /real/,
    ],
    ["the platform's source", event({ source: 'reach' }), 400, 'INVALID_EVENT', 'source', /platform/],
    ['a list', '[]', 400, 'INVALID_EVENT', undefined, /object/],
    ['broken JSON', '{"eventType":', 400, 'INVALID_JSON', undefined, /JSON/],
    ['nothing', '', 400, 'INVALID_JSON', undefined, /JSON/],
    ['bytes that are not UTF-8', Buffer.from([0x22, 0xff, 0x22]), 400, 'INVALID_JSON', undefined, /UTF-8/],
    [
      'deep nesting',
      `{"eventType":"a","source":"b","payload":${'{"a":'.repeat(65)}1${'}'.repeat(66)}`,
      400,
      'TOO_DEEP',
      'payload',
      /64/,
    ],
    ['endless nesting', '['.repeat(500_000), 400, 'TOO_DEEP', 'payload', /64/],
  ])('names what is wrong with %s', async (_name, body, status, code, field, detail) => {
    const response = await f.api.post('/v1/events', body);
    expect([response.status, response.body.code, response.body.field]).toEqual([status, code, field]);
    expect(response.body.detail).toMatch(detail);
  });

  it('takes an event of the largest size, and refuses a larger one', async () => {
    const text = '界'.repeat(349_000);
    expect(await f.api.run({ eventType: 'scripted', payload: { script: 'same', id: text } })).toMatchObject({
      status: 'succeeded',
      runs: [{ output: text }],
    });
    const { body } = await f.api.post('/v1/events/batch', [
      { eventType: 'a', source: 'b', payload: { text: `${text}${text}` } },
    ]);
    expect(body.items[0].error).toMatchObject({
      status: 413,
      code: 'TOO_LARGE',
      detail: expect.stringContaining('limits.eventBytes'),
    });
  });

  it('reads a BOM, any content type, a numeric key and other spellings of time and priority', async () => {
    const body = `\uFEFF{"eventType":"ignored","source":"test",\r\n"bizKey":12345678901234567890,"priority":"HIGH","orderKey":null,"occurredAt":"2027-01-02 08:00:00+08"}\r\n`;
    const response = await f.api.post('/v1/events?wait=30000', body, {
      'content-type': 'application/x-www-form-urlencoded',
    });
    expect(response.body).toMatchObject({
      status: 'succeeded',
      bizKey: '12345678901234567890',
      priority: 'high',
      occurredAt: Date.UTC(2027, 0, 2),
      runs: [],
    });
  });

  it('returns any JSON unchanged, and takes it to the tool unchanged', async () => {
    const payload =
      '{"script":"echo","text":"\\u0000 \\ud800 😀 \\t\\n ${env.SERVICE_URL}","__proto__":{"x":1},"id":9223372036854775807}';
    const key = 'a\u0000\ud800\n,#';
    f.service.on('/echo', ({ text }) => ({ body: text }));
    const id = (
      await f.api.post(
        '/v1/events',
        `{"eventType":"scripted","source":"s","bizKey":${JSON.stringify(key)},"correlationId":${JSON.stringify(key)},"payload":${payload}}`,
      )
    ).body.eventId;
    expect(await f.api.ended(id)).toMatchObject({
      status: 'succeeded',
      bizKey: key,
      runs: [{ output: { types: ['string', 'string', 'object', 'bigint'] } }],
    });
    const { text } = await f.api.get(`/v1/events/${id}`);
    expect(text).toContain(`"payload":${payload}`);
    expect(text).toContain(`"result":${payload}`);
    expect(f.service.at('/echo').map((hit) => hit.text)).toEqual([payload]);
  });

  it('answers a batch item by item, as an array or as lines', async () => {
    const good = event({ correlationId: 'batch' });
    for (const body of [`[${good},{"source":"x"},7,${good}]`, `${good}\r\n\r\n{"source":"x"}\r\n{oops\r\n${good}`]) {
      const response = await f.api.post('/v1/events/batch', body);
      expect(response).toMatchObject({
        status: 202,
        body: {
          items: [
            { eventId: expect.any(String) },
            { error: { field: 'eventType' } },
            { error: { status: 400 } },
            { eventId: expect.any(String) },
          ],
        },
      });
    }
    await until('four records', async () => (await f.api.list('/v1/events?correlationId=batch')).length === 4);
    expect(await f.api.post('/v1/events/batch', `${good}\n`.repeat(2001))).toMatchObject({
      status: 413,
      body: { code: 'TOO_LARGE' },
    });
  });

  it('never says that an accepted event is unknown, and says so of a mistyped id', async () => {
    for (const given of [undefined, 'my id/1 😀']) {
      const id = await f.api.send({ eventType: 'plain', eventId: given, payload: { id: 'lookup' } });
      const seen = new Set();
      await f.api.recordWhen(id, ({ status }) => seen.add(status) && status === 'succeeded');
      expect([...seen].filter((status) => !['accepted', 'running', 'succeeded'].includes(status as string))).toEqual(
        [],
      );
      expect(
        await f.api.get(
          `/v1/events/${encodeURIComponent(id.slice(0, 20) + (id[20] === 'z' ? 'y' : 'z') + id.slice(21))}x`.slice(
            0,
            given ? undefined : -1,
          ),
        ),
      ).toMatchObject({ status: 404, body: { code: 'NOT_FOUND' } });
    }
  });

  it('lists newest first, by filter and page', async () => {
    const ids = await f.api.sendAll(
      ['plain', 'nobody', 'plain', 'plain'].map((eventType, n) => ({
        eventType,
        correlationId: 'paged',
        bizKey: `paged ${n}`,
      })),
    );
    await Promise.all(ids.map((id) => f.api.ended(id)));
    const idsOf = async (query: string) =>
      (await f.api.get(`/v1/events?${query}`)).body.items.map(({ eventId }) => eventId);
    const { body: first } = await f.api.get('/v1/events?correlationId=paged&limit=3&status=');
    expect(first.items.map(({ eventId }) => eventId)).toEqual([ids[3], ids[2], ids[1]]);
    expect((await f.api.get(`/v1/events?correlationId=paged&cursor=${first.nextCursor}`)).body).toMatchObject({
      items: [{ eventId: ids[0] }],
      nextCursor: null,
    });
    expect(await idsOf('correlationId=paged&status=unrouted')).toEqual([ids[1]]);
    expect(await idsOf('correlationId=paged&agent=first')).toEqual([ids[3], ids[2], ids[0]]);
    expect(await idsOf('bizKey=paged%202')).toEqual([ids[2]]);
    expect(await idsOf("bizKey=%00'%20OR%201=1")).toEqual([]);
    for (const [query, field] of [
      ['status=done', 'status'],
      ['limit=0', 'limit'],
      ['bizkey=a', 'bizkey'],
    ]) {
      expect(await f.api.get(`/v1/events?${query}`)).toMatchObject({ status: 400, body: { field } });
    }
  });

  it('answers a wait that runs out as accepted, and a duplicate with the runs of the original', async () => {
    const release = f.hold('waited');
    const body = { eventType: 'plain', source: 'test', payload: { id: 'waited' } };
    const first = await f.api.post('/v1/events?wait=50', body, { 'idempotency-key': '"waited"' });
    expect(first.status).toBe(202);
    await f.reached('waited');
    const second = f.api.post('/v1/events?wait=30000', body, { 'idempotency-key': 'waited' });
    await until(
      'the duplicate',
      async () => (await f.api.list('/v1/events?bizKey=waited&status=duplicate')).length === 1,
    );
    release();
    expect(await second).toMatchObject({
      status: 200,
      body: { status: 'duplicate', duplicateOf: first.body.eventId, runs: [{ status: 'succeeded', output: 'first' }] },
    });
  });

  it('serves probes and its OpenAPI document without a key', async () => {
    const open = (path: string) => f.api.request('GET', path, undefined, { authorization: '' });
    expect([(await open('/healthz')).status, (await open('/readyz')).status]).toEqual([200, 200]);
    for (const { url } of f.install.live()) expect((await fetch(`${url}/readyz`)).status).toBe(200);
    expect((await open('/openapi.json')).body).toMatchObject({
      openapi: '3.1.0',
      paths: { '/v1/events': { post: {}, get: {} }, '/v1/events/{id}': { get: {} } },
    });
    expect(await f.api.get('/v1/nothing')).toMatchObject({ status: 404, body: { code: 'NOT_FOUND' } });
  });
}
