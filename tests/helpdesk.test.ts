import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Downstream, Install, MODES, ROOT, until } from '#dev/rig';

const fileOf = (name: string) => readFileSync(join(ROOT, 'examples/helpdesk', name), 'utf8');
/** The example's timeouts are 2 s and less, so a busy machine would add attempts to those that are counted here. */
const unhurried = (name: string) =>
  JSON.parse(fileOf(name), (key, value) => (key === 'timeoutMs' ? 20 * value : value));
const project = {
  'routes.json': unhurried('routes.json'),
  'tools.json': unhurried('tools.json'),
  'executors/agents.ts': fileOf('executors/agents.ts'),
};

const complaint = (bizKey: string, text = `refund ${bizKey}`) => ({
  eventType: 'USER_MESSAGE',
  source: 'callback.chat',
  bizKey,
  correlationId: bizKey,
  payload: { text },
});

describe.each(MODES)('the helpdesk example, %s', (mode) => {
  let tickets: Downstream;
  let install: Install;
  const ticketsFor = (text: string) => tickets.at('/tickets').filter(({ body }) => body.content === text);

  beforeAll(async () => {
    tickets = await Downstream.start();
    install = await Install.start({
      mode,
      project,
      env: { TICKETS_URL: tickets.url, TICKETS_TOKEN: 'token-for-tickets' },
    });
  });
  afterAll(async () => {
    await install.close();
    tickets.close();
  });

  it('turns a complaint into one ticket, and shows how', async () => {
    const { api } = install;
    const answer = await api.post('/v1/events?wait=30000', complaint('first', '我要退款'));
    expect(answer).toMatchObject({
      status: 200,
      body: {
        routeId: 'inbox',
        runs: [{ agent: 'support', status: 'succeeded', output: { complaint: true } }, { agent: 'mood' }],
      },
    });

    const record = await api.ended(answer.body.eventId);
    expect(record).toMatchObject({ status: 'succeeded', runs: [{ attempts: 1 }, { attempts: 1, output: 'upset' }] });
    const child = await api.ended(record.timeline.find(({ kind }) => kind === 'emit')!.eventId!);
    expect(child).toMatchObject({
      status: 'succeeded',
      routeId: 'complaints',
      correlationId: 'first',
      parentId: record.eventId,
    });
    expect(child.timeline.find(({ kind }) => kind === 'tool')).toMatchObject({
      name: 'http_api.ticket_create',
      status: 'succeeded',
      args: { title: '我要退款' },
    });
    expect(ticketsFor('我要退款')).toMatchObject([
      {
        body: { origin: 'helpdesk' },
        headers: { authorization: 'Bearer token-for-tickets', 'idempotency-key': expect.any(String) },
      },
    ]);
  });

  it('makes one ticket of 50 concurrent copies', async () => {
    const { api } = install;
    const ids = await Promise.all(Array.from({ length: 50 }, () => api.send(complaint('copies'))));
    const records = await Promise.all(ids.map((id) => api.ended(id)));
    const [original, ...others] = records.sort(
      (a, b) => Number(a.status === 'duplicate') - Number(b.status === 'duplicate'),
    );
    expect(original!.status).toBe('succeeded');
    expect(others.map(({ status, duplicateOf }) => [status, duplicateOf])).toEqual(
      Array(49).fill(['duplicate', original!.eventId]),
    );
    await until(
      'the ticket',
      async () => (await api.list('/v1/events?correlationId=copies&agent=ticketing&status=succeeded')).length > 0,
    );
    expect(ticketsFor('refund copies')).toHaveLength(1);
  });

  it('gets fifty tickets at once through a limit of 10 a second, each at its first attempt', async () => {
    const { api } = install;
    const sentAt = Date.now();
    await api.sendAll(Array.from({ length: 50 }, (_, n) => ({ ...complaint(`burst ${n}`), correlationId: 'burst' })));
    const done = await until('50 tickets', async () => {
      const ended = await api.list('/v1/events?correlationId=burst&agent=ticketing&status=succeeded');
      return ended.length === 50 && ended;
    });
    const times = tickets.at('/tickets').flatMap(({ body, at }) => (body.title.includes('burst') ? [at] : []));
    expect(times).toHaveLength(50);
    expect(times.at(-1)! - sentAt).toBeGreaterThan(4800);
    expect(done.filter(({ runs }) => runs[0]!.attempts !== 1)).toEqual([]);
    // The wait for a turn does not count against a run's timeout.
    const uncountedMs = done.map(({ timeline, used }) => {
      const { startedAt, endedAt } = timeline.findLast(({ kind }) => kind === 'run')!;
      return endedAt! - startedAt - used!.runMs;
    });
    expect(Math.max(...uncountedMs)).toBeGreaterThan(500);
  });
});
