// Other ways in than POST /v1/events, and another way to an executor.
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { WebSocket } from 'ws';
import { Program } from '#dev/rig';
import { deferred, type Deferred } from '#support';
import { EVENTS, tenfold, times, type Case } from './case.js';

const SOCKETS = 8;

export const DOORS: Record<string, Case> = {
  remote: {
    unit: 'events',
    sizes: tenfold(10_000),
    setup: { agents: [], settings: { agents: { agent: { remote: true } } } },
    async attach({ install: { api } }, ground) {
      const env = { ...ground.env, REACH_URL: api.url, REACH_API_KEY: api.key };
      const executor = new Program([fileURLToPath(new URL('../inside/remote.js', import.meta.url))], { env });
      ground.defer(() => executor.kill());
      await executor.printed(/^ready$/m);
      return { executor: [executor.pid] };
    },
  },
  websocket: {
    ...EVENTS,
    async feed({ install: { api } }, _ground, lanes) {
      const acks: Deferred<void>[] = [];
      const hear = (bytes: Buffer): void => {
        const { type, id } = JSON.parse(String(bytes)) as { type: string; id: number };
        if (type === 'ack') acks[id]!.resolve();
        else if (type === 'error') acks[id]!.reject(new Error(String(bytes)));
      };
      const headers = { authorization: `Bearer ${api.key}` };
      const sockets = times(SOCKETS, () =>
        new WebSocket(`${api.url}/v1/stream`, { headers })
          .on('message', hear)
          .on('close', () => acks.forEach((ack) => ack.reject(new Error('The gateway closed a socket.')))),
      );
      await Promise.all(sockets.map((socket) => once(socket, 'open')));
      return {
        lanes,
        batch: 1,
        send([event], _first, lane) {
          sockets[lane % SOCKETS]!.send(`{"type":"send","id":${lane},"event":${event}}`);
          return (acks[lane] = deferred()).promise;
        },
        close: () => sockets.forEach((socket) => socket.terminate()),
      };
    },
  },
};
