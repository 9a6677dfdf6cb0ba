import { once } from 'node:events';
import { WebSocket } from 'ws';
import { until, type Api } from '#dev/rig';
import { linesOf } from '#json';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each test knows the shape that it expects
export type Frame = any;

/** Streams `payload.before`, waits for the tool if `payload.gate` is set, then streams `payload.after`. */
export const chatProject = (gateUrl: string) => ({
  'reach.config.json': { partitions: 2, agents: { nobody: { remote: true } } },
  'routes.json': {
    routes: [
      { routeId: 'chat', matchWhen: { eventType: 'CHAT' }, targets: [{ agent: 'talker' }] },
      {
        routeId: 'watched',
        matchWhen: { eventType: 'WATCHED' },
        targets: [{ agent: 'talker' }, { agent: 'spy', mode: 'async' }],
      },
      { routeId: 'internal', matchWhen: { eventType: 'INTERNAL' }, targets: [{ agent: 'spy' }] },
      { routeId: 'held', matchWhen: { eventType: 'HELD' }, targets: [{ agent: 'nobody' }] },
    ],
  },
  'tools.json': { tools: [{ toolId: 'gate', type: 'http', method: 'GET', endpoint: `${gateUrl}/gate` }] },
  'executors/agents.mjs': `export default [
    { name: 'talker', async handle({ payload: { before = [], after = [], gate, megabytes = 0, emit, fail } }, ctx) {
      before.forEach((chunk) => ctx.stream(chunk));
      if (gate) await ctx.callTool('gate');
      after.forEach((chunk) => ctx.stream(chunk));
      for (let n = 0; n < megabytes; n++) ctx.stream(String(n).padEnd(1e6)), await ctx.toolDefinitions();
      if (emit) await ctx.emit({ eventType: 'INTERNAL', payload: { note: 'secret' } });
      return fail ? { success: false, retryable: false, error: 'secret cause' } : { success: true, output: 'said' };
    } },
    { name: 'spy', handle: async (_event, ctx) => (ctx.stream('noted'), { success: true, output: 'secret score' }) },
  ];`,
});

/** A chunk's data, or a result's status. */
export const gist = (frames: Frame[]) =>
  frames.flatMap(({ type, data, status }) => (type === 'chunk' ? [data] : type === 'result' ? [status] : []));

/** Reads server-sent events. With an `access_token` in the query it sends no key, as a browser does. */
export async function listen(api: Api, query: Record<string, string>, headers: Record<string, string> = {}) {
  const closer = new AbortController();
  const response = await fetch(`${api.url}/v1/stream?${new URLSearchParams(query)}`, {
    headers: { ...(!query.access_token && { authorization: `Bearer ${api.key}` }), ...headers },
    signal: closer.signal,
  });
  const frames: Frame[] = [];
  const reading = (async () => {
    for await (const line of linesOf(response.body ?? ([] as never)))
      if (line.startsWith('data: ')) frames.push(JSON.parse(line.slice(6)));
  })().catch(() => undefined);
  return {
    response,
    frames,
    /** Once the gateway has ended the stream. */
    all: () => reading.then(() => frames),
    until: (count: number) =>
      until(
        () => `${count} frames in ${JSON.stringify(frames)}`,
        () => gist(frames).length >= count && gist(frames),
      ),
    close: () => closer.abort(),
  };
}

export async function openSocket(api: Api, token?: string) {
  const url = `${api.url.replace('http', 'ws')}/v1/stream`;
  const socket = token
    ? new WebSocket(`${url}?access_token=${token}`)
    : new WebSocket(url, { headers: { authorization: `Bearer ${api.key}` } });
  const frames: Frame[] = [];
  socket.on('message', (data) => frames.push(JSON.parse(String(data))));
  const closed = new Promise<number>((resolve) => socket.once('close', resolve));
  await once(socket, 'open');
  const next = (id: unknown, ...types: string[]) =>
    until(`${types} for ${id}`, () => frames.find((frame) => frame.id === id && types.includes(frame.type)));
  /** Resolves to its ack or error. */
  const request = (message: { id: unknown } & Record<string, unknown>) => {
    socket.send(JSON.stringify(message));
    return next(message.id, 'ack', 'error');
  };
  return { socket, frames, closed, next, request };
}
