import type { Replica } from '#dev/rig';

const route = (agent: string) => ({
  routeId: agent,
  matchWhen: { eventType: agent },
  targets: [{ agent }],
  retry: { maxAttempts: 1 },
});

export const projectFor = (url: string, settings = {}) => ({
  'reach.config.json': { partitions: 2, agents: { away: { remote: true } }, ...settings },
  'routes.json': {
    routes: [
      ...['caller', 'failing', 'parent', 'teller', 'asker', 'sleeper', 'away'].map(route),
      { ...route('vital'), targets: [{ agent: 'failing' }], level: 'L0' },
    ],
  },
  'tools.json': {
    tools: [
      { toolId: 'look', type: 'http', method: 'POST', endpoint: `${url}/look`, effect: 'read' },
      { toolId: 'pay', type: 'http', method: 'POST', endpoint: `${url}/pay`, effect: 'write', confirm: true },
      { toolId: 'model', type: 'model', provider: 'openai', endpoint: url, model: 'any' },
    ],
  },
  'executors/agents.mjs': `
    export default [
      {
        name: 'caller',
        async handle({ payload }, ctx) {
          await ctx.callTool(payload.toolId ?? 'look', {});
          return { success: true };
        },
      },
      { name: 'failing', handle: async ({ payload }) => { throw new Error('Cannot take ' + payload.ssn); } },
      { name: 'sleeper', handle: (_event, ctx) => ctx.sleep(600_000) },
      {
        name: 'parent',
        async handle(_event, ctx) {
          await ctx.emit({ eventType: 'failing', payload: { ssn: 'emitted-secret' } });
          await ctx.spawn('caller', {});
          return { success: true };
        },
      },
      {
        name: 'asker',
        async handle({ payload }, ctx) {
          const { data } = await ctx.callTool('model', { messages: [{ role: 'user', content: payload.ssn }] });
          return { success: true, output: data.text.includes(payload.ssn) };
        },
      },
      {
        name: 'teller',
        async handle({ payload }, ctx) {
          await ctx.callTool('look', { ssn: payload.ssn, renamed: payload.ssn, long: 'x'.repeat(2000) });
          await ctx.callTool('pay', { card: payload.card });
          ctx.log.info('Telling ' + payload.ssn, { ssn: payload.ssn });
          await ctx.stream({ ssn: payload.ssn, text: 'It is ' + payload.ssn });
          return { success: true, output: { ...payload, length: payload.ssn.length } };
        },
      },
    ];`,
});

export const scrape = async ({ url }: Pick<Replica, 'url'>) => (await fetch(`${url}/metrics`)).text();

export const valueOf = (metrics: string, series: string) =>
  Number(
    metrics
      .split('\n')
      .find((line) => line.startsWith(`${series} `))
      ?.slice(series.length),
  );

/** For Node: on SIGUSR2, the process prints how many of OpenTelemetry's modules it has loaded. */
export const COUNTING_MODULES = [
  '--import',
  `data:text/javascript,import { Module } from 'node:module'; process.on('SIGUSR2', () => console.log('Modules:', Object.keys(Module._cache).filter((path) => path.includes('@opentelemetry')).length))`,
];

export async function tracingModulesIn(replica: Replica) {
  replica.signal('SIGUSR2');
  return Number((await replica.printed(/Modules: (\d+)\n/))[1]);
}
