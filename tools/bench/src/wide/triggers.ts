// The Kafka trigger is the `source` workload, which the peers run too.
import { createHmac, randomUUID } from 'node:crypto';
import pg from 'pg';
import { writeProject } from '#dev/rig';
import { sleep } from '#support';
import { EVENT_TYPE, keyOf, SOURCE } from '../load/events.js';
import { BULK_SIZE, httpFeed } from '../load/feeds.js';
import { triggered } from '../systems/reach.js';
import { EVENTS, tenfold, times, type Case } from './case.js';
import { shopWith } from './shop.js';

const HOOK_SECRET = randomUUID();
const TICKS = 10;
/** For the gateway to load the changed file. */
const RELOAD_MS = 10_000;

export const TRIGGERS: Record<string, Case> = {
  webhook: {
    ...EVENTS,
    serve: async () => ({ HOOK_SECRET }),
    setup: triggered({ type: 'webhook', provider: 'hmac', secretEnv: 'HOOK_SECRET' }),
    feed(reach, _ground, connections) {
      const headers = (_n: number, body: string): string =>
        `x-signature: ${createHmac('sha256', HOOK_SECRET).update(body).digest('hex')}\r\n`;
      return httpFeed({ ...reach.door('one'), path: '/v1/hooks/trigger', headers }, connections);
    },
  },
  cloudevents: {
    ...EVENTS,
    feed(reach, _ground, connections) {
      const body = ([event]: string[], n: number): string =>
        `{"specversion":"1.0","type":"${EVENT_TYPE}","source":"${SOURCE}","id":"${keyOf(n)}","data":${event}}`;
      return httpFeed({ ...reach.door('one'), type: 'application/cloudevents+json', body }, connections);
    },
  },
  outbox: {
    ...EVENTS,
    needs: { postgres: true },
    serve: (ground) =>
      shopWith(ground, 'outbox (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, payload jsonb NOT NULL)'),
    setup: triggered({ type: 'outbox', dsnEnv: 'SHOP_DSN', table: 'public.outbox' }),
    feed(_reach, { infra }) {
      const pool = new pg.Pool({ connectionString: infra.env.REACH_DATABASE_URL, max: 1 });
      const insert = 'INSERT INTO outbox (payload) SELECT jsonb_array_elements($1)';
      return {
        lanes: 1,
        batch: BULK_SIZE,
        send: async (events) => void (await pool.query(insert, [`[${events.join()}]`])),
        close: () => pool.end(),
      };
    },
  },
  // Each schedule names the same ten seconds, so that the number of events is known. Only the CPU is of interest.
  cron: {
    unit: 'schedules',
    sizes: tenfold(100),
    async measure({ reach, sink, meter, size }) {
      const start = new Date(Math.ceil((Date.now() + RELOAD_MS) / (TICKS * 1000)) * TICKS * 1000);
      const second = start.getUTCSeconds();
      const schedule = `${second}-${second + TICKS - 1} ${start.getUTCMinutes()} ${start.getUTCHours()} * * *`;
      const triggers = times(size, (n) => ({
        triggerId: `t${size}-${n}`,
        type: 'cron',
        schedule,
        eventType: EVENT_TYPE,
      }));
      const due = sink.handled + size * TICKS;
      writeProject({ 'reach.config.json': { triggers } }, reach.install.dir);
      await sleep(start.getTime() - Date.now());
      return { '': await meter.time(async () => [size * TICKS, await meter.settle(due, {})]) };
    },
  },
};
