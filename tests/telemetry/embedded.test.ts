import { Downstream, Install, until } from '#dev/rig';
import { projectFor, scrape, valueOf } from './fixture.js';

let install: Install;
let downstream: Downstream;

beforeAll(async () => {
  downstream = await Downstream.start();
  install = await Install.start({
    mode: 'embedded',
    project: projectFor(downstream.url, { mask: ['ssn', 'card.number'] }),
  });
});
afterAll(async () => {
  downstream.close();
  await install?.close();
});

const sum = (line: number[]) => line.reduce((total, value) => total + value, 0);

it('counts a backlog in messages, and stats at every resolution', async () => {
  const { api } = install;
  await api.sendAll(Array(30).fill({ eventType: 'away' }));
  await api.run({ eventType: 'caller' });
  await until(
    'the backlog',
    async () => valueOf(await scrape(api), 'reach_backlog{tier="executor-host",agent="away"}') === 30,
  );
  for (const [minutes, stepMs] of [
    [5, 10_000],
    [61, 60_000],
    [1440, 300_000],
  ] as const) {
    const stats = await until('the stats', async () => {
      const { body } = await api.get(`/v1/stats?minutes=${minutes}`);
      return sum(body.agents.caller.runs) === 1 && sum(body.events.accepted) === 31 && body;
    });
    expect(stats.stepMs).toBe(stepMs);
    expect(stats.tools.look.calls).toHaveLength((minutes * 60_000) / stepMs);
    expect(stats.events.accepted[0]).toBeNull();
  }
  expect((await api.get('/v1/stats?minutes=4')).body).toMatchObject({ status: 400, field: 'minutes' });
  await until('a sample', async () => (await api.get('/v1/stats')).body.agents.away.backlog.includes(30));
});

it('masks fields wherever they are shown, while executors and tools get the real values', async () => {
  const { api } = install;
  const payload = { ssn: '123-45-6789', card: { number: '4242-4242', brand: 'visa' } };
  const streams = ['', ''];
  const stop = new AbortController();
  for (const [index, path] of ['/v1/tail', '/v1/stream?correlationId=c1'].entries()) {
    const { body } = await fetch(api.url + path, {
      headers: { authorization: `Bearer ${api.key}` },
      signal: stop.signal,
    });
    const write = (bytes: Uint8Array) => void (streams[index] += Buffer.from(bytes).toString());
    body!.pipeTo(new WritableStream({ write })).catch(() => undefined);
  }
  const id = await api.send({ eventType: 'teller', correlationId: 'c1', payload });
  const asked = await until('the confirmation', async () => (await api.get('/v1/confirmations')).body.items[0]);
  expect(asked.args).toEqual({ card: { number: '[masked]', brand: 'visa' } });
  const approved = await api.post(`/v1/confirmations/${asked.id}/approve`, {});
  const record = await api.ended(id);
  expect(record.runs[0]!.output).toMatchObject({ ssn: '[masked]', length: 11 });
  expect(downstream.at('/look').at(-1)!.body.ssn).toBe(payload.ssn);
  expect(downstream.at('/pay')[0]!.body).toEqual({ card: payload.card });

  const failed = await api.post('/v1/events?wait=30000', { eventType: 'failing', source: 'test', payload });
  expect(failed.text).toContain('Cannot take [masked]');
  await until(
    () => `the streams: ${streams}`,
    () => streams.every((text) => text.includes('"length":11')) && streams[1]!.includes('It is [masked]'),
  );
  stop.abort();
  expect(install.logs).toContain('Telling [masked]');
  expect(install.logs).not.toContain(payload.ssn);
  const lists = await Promise.all(['/v1/events', '/v1/dead-letters'].map((path) => api.get(path)));
  for (const shown of [JSON.stringify(record), ...streams, ...[approved, failed, ...lists].map(({ text }) => text)]) {
    expect(shown).toContain('[masked]');
    expect(shown).not.toMatch(/123-45-6789|4242-4242/);
  }

  const guess = { routeId: 'guess', matchWhen: { payload: { ssn: payload.ssn } }, targets: [{ agent: 'caller' }] };
  const dryRun = await api.post('/v1/config/dry-run', { routes: [guess] });
  expect(dryRun.body.examined).toBeGreaterThan(1);
  expect(JSON.stringify(dryRun.body.shifts)).not.toContain('guess');
});
