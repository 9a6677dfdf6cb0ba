import { spawn, type ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import pg from 'pg';
import { freePort } from '#dev/infra';
import { Downstream, Install, ROOT, until } from '#dev/rig';
import { connect } from '../contract/test/mcp-client.js';
import { openSocket } from '../streams/support.js';
import { createTopics, kcat, unique } from '../triggers/fixture.js';
import { COUNTING_MODULES, projectFor, scrape, tracingModulesIn, valueOf } from './fixture.js';
import { buildCollector, promtool } from './programs.js';

const TRACE_ID = '0123456789abcdef0123456789abcdef';
const SENDER_SPAN = '0123456789abcdef';
const BROKER = process.env.TEST_KAFKA_BROKERS!;
const TOPIC = unique('traced');
const HOOK_SECRET = 'a-token-that-is-long-enough';

const spans: { name: string; service: string; traceId: string; spanId: string; parentSpanId?: string }[] = [];
let collector: ChildProcess | undefined;
let install: Install;
let downstream: Downstream;

beforeAll(async () => {
  const program = await buildCollector();
  const address = `127.0.0.1:${await freePort()}`;
  collector = spawn(program, [address]);
  createInterface(collector.stdout!).on('line', (line) => {
    for (const { resource, scopeSpans } of JSON.parse(line).resourceSpans) {
      const service = resource.attributes.find(({ key }: { key: string }) => key === 'service.name').value.stringValue;
      for (const span of scopeSpans[0].spans) spans.push({ ...span, service });
    }
  });
  await until('the collector', () => fetch(`http://${address}`).catch(() => false));
  downstream = await Downstream.start();
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://${address}`, OTEL_BSP_SCHEDULE_DELAY: '50' };
  await (await createTopics(BROKER, [TOPIC])).disconnect();
  const triggers = [
    { triggerId: 'hook', type: 'webhook', provider: 'token', secretEnv: 'HOOK_SECRET', eventType: 'caller' },
    { triggerId: 'topic', type: 'kafka', topic: TOPIC, eventType: 'caller' },
  ];
  const project = projectFor(downstream.url, { triggers });
  install = await Install.start({ mode: 'kafka', project, env: { ...env, HOOK_SECRET }, nodeArgs: COUNTING_MODULES });
}, 480_000);
afterAll(async () => {
  collector?.kill();
  downstream?.close();
  await install?.close();
});

it('makes one trace through four tiers, an emitted event and a sub-agent, into the request of a tool', async () => {
  const traceparent = `00-${TRACE_ID}-${SENDER_SPAN}-01`;
  await install.api.post('/v1/events', { eventType: 'parent', source: 'test', correlationId: 'c1' }, { traceparent });
  const pathTo = (spanId?: string): string => {
    const span = spans.find((one) => one.spanId === spanId && one.traceId === TRACE_ID);
    return span ? `${pathTo(span.parentSpanId)} > ${span.service} ${span.name}` : String(spanId);
  };
  const parent = `${SENDER_SPAN} > reach-gateway accept > reach-router route > reach-executor-host run parent > reach-router route`;
  const reaches = (path: string) =>
    until(
      () => `${path} in ${JSON.stringify(spans)}`,
      () => spans.find(({ spanId }) => pathTo(spanId) === `${parent} > ${path}`),
    );
  const call = await reaches('reach-executor-host run caller > reach-tool-proxy call look');
  expect(downstream.at('/look')[0]!.headers.traceparent).toBe(`00-${TRACE_ID}-${call.spanId}-01`);
  expect(await reaches('reach-executor-host run failing')).toMatchObject({ status: { code: 2 } });

  const logged = await until('the log', () => install.logs.split('\n').find((line) => line.includes('ended as dead')));
  expect(JSON.parse(logged)).toMatchObject({ eventId: expect.any(String), correlationId: 'c1', traceId: TRACE_ID });
  expect(install.logs + JSON.stringify(spans)).not.toContain('emitted-secret');
  expect(await tracingModulesIn(install.live('router')[0]!)).toBeGreaterThan(0);
});

const OF_CARRIER = `00-${'a'.repeat(32)}-${SENDER_SPAN}-01`;
const cloudEvent = (traceparent: string) => ({
  specversion: '1.0',
  id: traceparent,
  source: 'test',
  type: 'caller',
  traceparent,
});
const binary = (prefix: string, traceparent: string) =>
  Object.entries(cloudEvent(traceparent)).map(([name, value]) => [prefix + name, value]);
const postAs = (type: string, body: object) =>
  install.api.post('/v1/events', body, { 'content-type': `application/${type}+json`, traceparent: OF_CARRIER });
const produce = (headers: string[][]) =>
  kcat(BROKER, TOPIC, '{}\n', ...headers.flatMap((one) => ['-H', one.join('=')]));

const WAYS_IN: Record<string, (traceparent: string) => Promise<unknown>> = {
  'a webhook': (traceparent) =>
    install.api.post('/v1/hooks/hook', {}, { authorization: `Bearer ${HOOK_SECRET}`, traceparent }),
  'a structured CloudEvent': (traceparent) => postAs('cloudevents', cloudEvent(traceparent)),
  'a batch of CloudEvents': (traceparent) => postAs('cloudevents-batch', [cloudEvent(traceparent)]),
  'a binary CloudEvent': (traceparent) =>
    install.api.post('/v1/events', {}, Object.fromEntries(binary('ce-', traceparent))),
  'a Kafka record': (traceparent) => produce([['traceparent', traceparent]]),
  'a CloudEvent in Kafka': (traceparent) => produce([...binary('ce_', traceparent), ['traceparent', OF_CARRIER]]),
  async 'a WebSocket'(traceparent) {
    const { socket, request } = await openSocket(install.api);
    await request({ type: 'send', id: 1, event: { eventType: 'caller', source: 'test' }, traceparent });
    socket.close();
  },
  async "an MCP call's _meta"(traceparent) {
    const client = await connect(install.api.url, install.api.key);
    await client.callTool({ name: 'look', arguments: {}, _meta: { traceparent } });
  },
  "an MCP call's header": (traceparent) =>
    install.api.post(
      '/mcp',
      { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'look' } },
      { accept: 'application/json, text/event-stream', traceparent },
    ),
};

it.each(Object.keys(WAYS_IN))('continues the trace of %s into the request of a tool', async (way) => {
  const traceId = randomBytes(16).toString('hex');
  await WAYS_IN[way]!(`00-${traceId}-${SENDER_SPAN}-01`);
  await until('the request', () => downstream.hits.some(({ headers }) => headers.traceparent?.includes(traceId)));
  const accept = await until('its span', () => spans.find((one) => one.traceId === traceId && one.name === 'accept'));
  expect(accept.parentSpanId).toBe(SENDER_SPAN);
});

it('begins a new trace after a header that is not valid', async () => {
  const event = { eventType: 'unknown', source: 'test' };
  const { body } = await install.api.post('/v1/events', event, { traceparent: `00-${'0'.repeat(32)}-x` });
  const span = await until('its span', () =>
    spans.find((one) => one.name === 'accept' && JSON.stringify(one).includes(body.eventId)),
  );
  expect(span.parentSpanId).toBeFalsy();
});

it("serves valid metrics on every tier, without a sender's text, and sums them in the stats", async () => {
  await install.api.run({ eventType: 'caller', payload: { toolId: 'made-up' } });
  for (const replica of install.live()) {
    const metrics = await scrape(replica);
    await promtool(['check', 'metrics'], metrics);
    expect(metrics).not.toContain('made-up');
  }
  expect(valueOf(await scrape(install.live('executor-host')[0]!), 'reach_run_errors_total{agent="failing"}')).toBe(1);
  await until('the stats', async () => {
    const { agents, tools } = (await install.api.get('/v1/stats')).body;
    return agents.failing.errors.includes(1) && tools.look.calls.some((calls: number) => calls > 0);
  });
});

it('has alerts and a dashboard whose queries parse and name only metrics that are served', async () => {
  const { panels } = JSON.parse(readFileSync(join(ROOT, 'ops/dashboard.json'), 'utf8'));
  const queries: string[] = panels.flatMap(({ targets }: { targets: { expr: string }[] }) =>
    targets.map(({ expr }) => expr.replaceAll('$__rate_interval', '1m')),
  );
  const file = join(install.data, 'queries.json');
  const rules = queries.map((expr, index) => ({ record: `query:${index}`, expr }));
  writeFileSync(file, JSON.stringify({ groups: [{ name: 'dashboard', rules }] }));
  await promtool(['check', 'rules', 'alerts.yml', file]);
  expect(await promtool(['test', 'rules', 'alerts.test.yml'])).toContain('SUCCESS');

  const used = new Set(`${queries} ${readFileSync(join(ROOT, 'ops/alerts.yml'))}`.match(/\b(reach|process)_\w+/g));
  expect(used.size).toBeGreaterThan(15);
  let missing = [...used];
  await until(
    () => `samples of ${missing}`,
    async () => {
      const served = (await Promise.all(install.live().map(scrape))).join('').match(/^\w+/gm)!;
      missing = missing.filter((name) => !served.includes(name));
      return missing.length === 0;
    },
  );
});

it("counts parked work in the router's backlog once it is due", async () => {
  const { api, env, namespace } = install;
  const ids = await api.sendAll(Array(3).fill({ eventType: 'sleeper' }));
  for (const id of ids) await api.recordWhen(id, ({ status }) => status === 'waiting');
  const backlogOf = (count: number) =>
    until(
      `a backlog of ${count}`,
      async () => valueOf(await scrape(api), 'reach_backlog{tier="router",agent=""}') === count,
    );
  await backlogOf(0);
  await install.live('router')[0]!.kill('SIGTERM');

  const ledger = new pg.Client(env.REACH_DATABASE_URL);
  await ledger.connect();
  await ledger
    .query(`UPDATE ${namespace}.flows SET wake_at = 0 WHERE id = ANY($1)`, [ids.slice(1)])
    .finally(() => ledger.end());
  await backlogOf(2);
});
