import { rmSync } from 'node:fs';
import { freePort } from '#dev/infra';
import { Downstream, Install, Program, REACH, until, writeProject } from '#dev/rig';
import { named, render } from './helm.js';

const agent = (name: string, body = '') =>
  `export default { name: '${name}', tools: ['tickets'], async handle(event, ctx) { ${body}; return { success: true, output: process.pid }; } };`;

let install: Install;
let tickets: Downstream;
let mounted: string;
const programs: Program[] = [];

afterAll(async () => {
  await Promise.all(programs.map((program) => program.kill()));
  await install?.close();
  tickets?.close();
  if (mounted) rmSync(mounted, { recursive: true });
});

/** Does what a kubelet would, except that the address and the mounted folder are this test's. */
function runPod({ spec }, port?: number) {
  const { REACH_REDIS_URL, REACH_DATABASE_URL, REACH_ADMIN_KEY } = install.env;
  const secrets = {
    'reach-servers': { REACH_REDIS_URL },
    'reach-executor-servers': { REACH_REDIS_URL },
    'reach-ledger': { REACH_DATABASE_URL, REACH_SIGNING_KEY: 'a-signing-key-that-is-long-enough' },
    'reach-admin': { REACH_ADMIN_KEY },
  };
  const [container] = spec.template.spec.containers;
  const mountPath = container.volumeMounts?.find(({ name }) => name === 'secrets')?.mountPath;
  const env = Object.assign({}, ...container.envFrom.map(({ secretRef }) => secrets[secretRef.name]));
  for (const { name, value } of container.env) env[name] = mountPath ? value.replace(mountPath, mounted) : value;
  if (port) {
    expect([env.REACH_HOST, container.ports]).toEqual(['0.0.0.0', [{ name: 'http', containerPort: +env.REACH_PORT }]]);
    Object.assign(env, { REACH_HOST: '127.0.0.1', REACH_PORT: `${port}` });
  }
  const program = new Program([REACH, ...container.args], { env, cwd: install.dir });
  programs.push(program);
  const passes = async (probe: string) => {
    if (program.hasExited) throw new Error(program.stderr);
    return (await fetch(`http://127.0.0.1:${port}${container[probe].httpGet.path}`).catch(() => undefined))?.ok;
  };
  return { program, passes };
}

it("runs the chart's commands, variables and probes, and drains a pool on SIGTERM", async () => {
  tickets = await Downstream.start();
  mounted = writeProject({ TICKETS_TOKEN: 'mounted-token' });
  const auth = { type: 'bearer', tokenEnv: 'TICKETS_TOKEN' };
  const untilTold = `while (!(await import('node:fs')).existsSync('finish')) await new Promise((go) => setTimeout(go, 20))`;
  const project = {
    'reach.config.json': { partitions: 2 },
    'routes.json': {
      routes: [{ routeId: 'all', matchWhen: {}, targets: [{ agent: 'ticketing' }, { agent: 'analytics' }] }],
    },
    'tools.json': {
      tools: [
        {
          toolId: 'tickets',
          type: 'http',
          method: 'POST',
          endpoint: `${tickets.url}/tickets`,
          timeoutMs: 30_000,
          auth,
        },
      ],
    },
    'executors/ticketing.mjs': agent('ticketing', `await ctx.callTool('tickets', {}); ${untilTold}`),
    'executors/analytics.mjs': agent('analytics'),
    'executors/reports.mjs': agent('reports.daily'),
  };
  install = await Install.create({ mode: 'kafka', project });
  const {
    api,
    env: { REACH_KAFKA_BROKERS, REACH_NAMESPACE },
  } = install;
  const objects = await render({
    env: { REACH_KAFKA_BROKERS, REACH_NAMESPACE, REACH_KAFKA_TLS: '', REACH_KAFKA_SASL: '' },
  });
  expect(await runPod(named(objects, 'Job', 'migrate')).program.exited).toBe(0);

  const start = async (name: string) => {
    const pod = runPod(
      named(objects, 'Deployment', name),
      name === 'gateway' ? +new URL(api.url).port : await freePort(),
    );
    for (const probe of ['startupProbe', 'readinessProbe', 'livenessProbe'])
      await until(`${name}'s ${probe}`, () => pod.passes(probe), 180_000);
    return pod;
  };
  const [draining, batch] = await Promise.all(
    ['pool-tickets', 'pool-batch', 'gateway', 'router', 'tool-proxy'].map(start),
  );

  const selected = objects.flatMap(({ spec }) => spec.metrics?.[0].external?.metric ?? []);
  const series = selected.flatMap(({ name, selector: { matchLabels, matchExpressions } }) =>
    (matchExpressions?.[0].values ?? ['']).map((agent) => `${name}{tier="${matchLabels.tier}",agent="${agent}"}`),
  );
  expect(series).toHaveLength(5);
  await until(`/metrics to have ${series}`, async () => {
    const { text } = await api.get('/metrics');
    return series.every((one) => text.includes(one));
  });

  const id = await api.send({ eventType: 'COMPLAINT' });
  const call = await until('the tool call', () => tickets.hits[0]);
  expect(call.headers.authorization).toBe('Bearer mounted-token');
  draining.program.signal('SIGTERM');
  await until('the pool to be unready', async () => (await draining.passes('readinessProbe')) === false);
  expect(await draining.passes('livenessProbe')).toBe(true);
  writeProject({ finish: '' }, install.dir);
  expect(await draining.program.exited).toBe(0);
  const { runs } = await api.ended(id);
  expect(runs.map(({ output }) => output)).toEqual([draining.program.pid, batch.program.pid]);
}, 400_000);
