import { Api } from '#dev/rig';

export const route = (routeId: string, agent: string, rest = {}) => ({
  routeId,
  matchWhen: { eventType: routeId },
  targets: [{ agent }],
  ...rest,
});

export const ROUTES = [route('ping', 'red'), route('call', 'caller')];

export const FILES = {
  'reach.config.json': { partitions: 2 },
  'routes.json': { routes: ROUTES },
  'executors/agents.mjs': `
    const echo = (name) => ({ name, handle: async ({ payload }) => ({ success: true, output: { name, payload } }) });
    const caller = {
      name: 'caller',
      async handle({ payload }, ctx) {
        const { data, error } = await ctx.callTool(payload.toolId, {});
        return { success: true, output: data ?? error.code };
      },
    };
    const peeker = (name) => ({ name, handle: async () => ({ success: true, output: process.env.LATE_TOKEN ?? 'hidden' }) });
    export default [echo('red'), echo('blue'), caller, peeker('early'), peeker('late')];`,
};

export const put = (api: Api, routes: object[], headers?: Record<string, string>) =>
  api.request('PUT', '/v1/config/routes', { routes }, headers);

export const agentFor = async (api: Api, eventType: string) => (await api.run({ eventType })).runs[0]?.agent;

export const revisionOf = async (api: Api): Promise<number> =>
  JSON.parse((await api.get('/v1/config/routes')).headers.get('etag')!) * 1;

export async function withKey(admin: Api, name: string, scopes: string[], limits = {}) {
  const created = await admin.post('/v1/keys', { name, scopes, ...limits });
  expect(created).toMatchObject({ status: 201 });
  return new Api(admin.url, created.body.key);
}
