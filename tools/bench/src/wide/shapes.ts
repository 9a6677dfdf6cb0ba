// Other events, routes and agents than the benchmark's own.
import { RawJson } from '#json';
import { EVENT_TYPE, keyOf, noise, recordsText } from '../load/events.js';
import { httpFeed } from '../load/feeds.js';
import { routeTo } from '../systems/reach.js';
import { EVENTS, tenfold, times, type Case } from './case.js';

const STAGES = ['first', 'second', 'third'];
const orderedBy =
  (orderKey: (n: number) => string): Case['load'] =>
  (size) => ({
    vary: (n) => ({ head: { orderKey: orderKey(n) } }),
    ahead: size,
  });

export const SHAPES: Record<string, Case> = {
  payload: {
    unit: 'bytes',
    sizes: tenfold(100_000),
    items: 1000,
    itemGrows: true,
    load(size) {
      const texts = times(7, (seed) => noise(seed, size));
      return { vary: (n) => ({ payload: { text: texts[n % texts.length] } }), ahead: 32 };
    },
  },
  records: {
    unit: 'bytes',
    sizes: tenfold(100_000),
    items: 500,
    itemGrows: true,
    load(size) {
      const lists = times(7, (seed) => new RawJson(recordsText(seed, size)));
      return { vary: (n) => ({ payload: { orders: lists[n % lists.length] } }), ahead: 32 };
    },
  },
  routes: {
    unit: 'routes',
    sizes: tenfold(1000),
    items: 50_000,
    setup: (size) => ({ routes: times(size, (n) => routeTo('agent', `T${n}`)) }),
    load: (size) => ({ vary: (n) => ({ eventType: `T${n % size}` }) }),
  },
  agents: {
    unit: 'agents',
    sizes: tenfold(200),
    items: 50_000,
    setup: (size) => ({
      agents: times(size, (n) => `a${n}`),
      routes: times(size, (n) => routeTo(`a${n}`, `T${n}`)),
      // An agent has three topics, and one broker cannot keep open six partitions of each.
      settings: size > 500 ? { partitions: 1 } : {},
    }),
    load: (size) => ({ vary: (n) => ({ eventType: `T${n % size}` }) }),
  },
  'hot-key': { unit: 'events', sizes: tenfold(1000), load: orderedBy(() => 'hot') },
  'many-keys': { unit: 'keys', sizes: tenfold(100_000), load: orderedBy(keyOf) },
  stages: {
    ...EVENTS,
    setup: {
      agents: STAGES,
      routes: [
        {
          routeId: 'stages',
          matchWhen: { eventType: EVENT_TYPE },
          targets: STAGES.map((agent, index) => ({ agent, order: index + 1 })),
        },
      ],
    },
    load: () => ({ handled: (events) => events * STAGES.length }),
  },
  failures: { ...EVENTS, setup: { behaviour: { fails: 0.3 } } },
  duplicates: {
    ...EVENTS,
    load: () => ({ vary: (n) => ({ bizKey: keyOf(n >> 1) }), handled: (events) => Math.ceil(events / 2) }),
  },
  wait: {
    ...EVENTS,
    feed: (reach, _ground, connections) =>
      httpFeed({ ...reach.door('one'), path: '/v1/events?wait=120000', status: 200 }, connections),
  },
  // Each host can do 200 events a second, and the sizes divide the default six partitions.
  replicas: {
    unit: 'hosts',
    sizes: [1, 2, 3, 6],
    items: 6000,
    countsProcesses: true,
    setup: () => ({ behaviour: { waitsMs: 50, concurrency: 10 } }),
    async attach({ install }, _ground, size) {
      await Promise.all(times(size - 1, () => install.add('executor-host')));
    },
  },
};
