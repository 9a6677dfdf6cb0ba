import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { until, type Api, type Downstream } from '#dev/rig';

/** Each agent is remote, and gets the events whose type is its name. */
export function remoteProject(agents: Record<string, object>, shop: Downstream, leaseMs: number) {
  const names = Object.keys(agents);
  const http = (toolId: string, method: string, more = {}) => ({
    toolId,
    type: 'http',
    method,
    endpoint: `${shop.url}/${toolId}`,
    ...more,
  });
  return {
    'reach.config.json': {
      partitions: 2,
      leaseMs,
      agents: Object.fromEntries(names.map((name) => [name, { remote: true }])),
    },
    'routes.json': {
      routes: names.map((agent) => ({
        routeId: agent,
        matchWhen: { eventType: agent },
        targets: [{ agent }],
        ...agents[agent],
      })),
    },
    'tools.json': {
      tools: [http('write', 'POST'), http('read', 'GET'), http('private', 'POST', { agents: [names[0]] })],
    },
  };
}

/** The protocol, request by request. */
export function executorOf(api: Api, agent: string) {
  const base = `/v1/agents/${agent}/leases`;
  const poll = (body: object = {}) => api.post(base, { waitMs: 1000, ...body });
  const post = (task: { lease: string }, action: string, body: unknown = {}) =>
    api.post(`${base}/${task.lease}/${action}`, body);
  const next = () => until('a task', async () => (await poll()).body.tasks[0]);
  return { base, poll, post, next };
}

/** Sends each request to the next gateway in turn. `loses` picks the answers that never reach the client. */
export async function startBalancer(
  gateways: () => string[],
  loses: (path: string, answer: string) => boolean = () => false,
) {
  let turn = 0;
  const server = createServer((incoming, outgoing) => {
    const urls = gateways();
    const { method, headers, url: path } = incoming;
    const upstream = request(urls[turn++ % urls.length] + path!, { method, headers, agent: false }, (answer) => {
      if (path!.endsWith('/batch') && !loses(path!, '')) {
        answer.on('error', () => outgoing.destroy()).pipe(outgoing.writeHead(answer.statusCode!, answer.headers));
        return;
      }
      buffer(answer).then(
        (body) =>
          path!.endsWith('/batch') || loses(path!, String(body))
            ? outgoing.destroy()
            : outgoing.writeHead(answer.statusCode!, answer.headers).end(body),
        () => outgoing.destroy(),
      );
    });
    upstream.on('error', () => outgoing.destroy());
    outgoing.on('close', () => upstream.destroy());
    incoming.pipe(upstream);
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
