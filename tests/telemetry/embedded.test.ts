import { Downstream, Install, until } from '#dev/rig';
import { connect } from '../contract/test/mcp-client.js';
import { openSocket } from '../streams/support.js';
import { COUNTING_MODULES, projectFor, scrape, tracingModulesIn, valueOf } from './fixture.js';

let install: Install;
let downstream: Downstream;

beforeAll(async () => {
  downstream = await Downstream.start();
  install = await Install.start({
    mode: 'embedded',
    nodeArgs: COUNTING_MODULES,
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

it('loads nothing for tracing and passes on no context while it is off', async () => {
  const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
  const { body } = await install.api.post('/v1/events', { eventType: 'caller', source: 'test' }, { traceparent });
  await install.api.ended(body.eventId);
  expect(downstream.at('/look').map(({ headers }) => headers.traceparent)).toEqual([undefined, undefined]);
  expect(await tracingModulesIn(install.live()[0]!)).toBe(0);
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
  await until('the dead letter', async () => (await api.list('/v1/dead-letters')).length);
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

it("masks a value that a model's tokens split, while the executor gets the real text", async () => {
  downstream.on('/chat/completions', () => {
    const choices = ['It is 123 ', '45 ', '6789, not ', '123 '].map((content) => ({ delta: { content } }));
    const lines = [...choices, { delta: {}, finish_reason: 'stop' }].map((one) => JSON.stringify({ choices: [one] }));
    const body = [...lines, '[DONE]'].map((line) => `data: ${line}\n\n`).join('');
    return { headers: { 'content-type': 'text/event-stream' }, body };
  });
  const { socket, frames, request, next } = await openSocket(install.api);
  const event = { eventType: 'asker', source: 'test', payload: { ssn: '123 45 6789' } };
  const { eventId } = await request({ type: 'send', id: 1, event, follow: true });
  await next(1, 'result');
  const said = () => frames.map(({ type, text }) => (type === 'token' ? text : '')).join('');
  await until(
    () => JSON.stringify(frames),
    () => said() === 'It is [masked], not 123 ',
  );
  socket.close();
  expect((await install.api.ended(eventId)).runs[0]!.output).toBe(true);
});

it('gives an MCP client its real results, and masks their records and confirmations', async () => {
  const { api } = install;
  const client = await connect(api.url, api.key);
  const call = (name: string, args: object) => client.callTool({ name, arguments: args });
  const data = { ssn: '987-65-4321', note: 'Married to 123-45-6789' };
  for (const path of ['/look', '/pay']) downstream.on(path, () => ({ body: data }));
  const found = await call('look', { ssn: '123-45-6789' });
  expect(found.structuredContent).toEqual(data);

  const { confirmationId } = (await call('pay', { ssn: '123-45-6789' })).structuredContent;
  await api.post(`/v1/confirmations/${confirmationId}/approve`, {});
  const made = await until(
    'the call',
    async () => (await call('reach_confirmation', { confirmationId })).structuredContent.result,
  );
  expect(made).toMatchObject({ success: true, data });
  expect((await api.get(`/v1/confirmations/${confirmationId}`)).body).toMatchObject({
    args: { ssn: '[masked]' },
    result: { data: { ssn: '[masked]' } },
  });

  downstream.on('/look', () => ({ status: 400, body: 'No such person as 123-45-6789' }));
  const failed = await call('look', { ssn: '123-45-6789' });
  expect(failed.content[0].text).toContain('as 123-45-6789');
  const records = await Promise.all([found, failed].map(({ _meta }) => api.ended(_meta['agent-reach/event-id'])));
  expect(records[0]!.runs[0]!.output).toEqual({ ssn: '[masked]', note: 'Married to [masked]' });
  expect(JSON.stringify(records)).not.toMatch(/987-65-4321|123-45-6789/);
});

it('masks the error that a call for attention quotes', async () => {
  const { api } = install;
  const { eventId } = await api.run({ eventType: 'vital', payload: { ssn: '123-45-6789' } });
  const raised = await until(
    'the event',
    async () => (await api.list('/v1/events?eventType=EVENT_NEEDS_ATTENTION'))[0],
  );
  expect(raised.payload).toMatchObject({ eventId, error: { message: 'Error: Cannot take [masked]' } });
});

it('explains routes by the real values, and quotes the masked ones', async () => {
  const tests = [{ ssn: 'other' }, { copy: 'other' }, { card: { number: { last: 1 } } }, { ssn: '123-45-6789' }];
  const routes = tests.map((payload, at) => ({ routeId: `r${at}`, matchWhen: { payload }, targets: [{ agent: 'a' }] }));
  const payload = { ssn: '123-45-6789', copy: '123-45-6789', card: { number: { last: 4242 } } };
  const event = { eventType: 'any', source: 'test', payload };
  const { body } = await install.api.post('/v1/config/explain', { event, routes });
  expect(body.routes.map(({ reason }: { reason?: string }) => reason)).toEqual([
    'payload.ssn is "[masked]", but must be "other"',
    'payload.copy is "[masked]", but must be "other"',
    'payload.card.number.last is masked, but must be 1',
    undefined,
  ]);
});
