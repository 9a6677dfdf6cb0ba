import type { EventRecord } from '#events';
import { sleep } from '#support';
import { quantile } from '../memory/samples.js';
import { SLOW_MS } from '../stage/service.js';
import { Stage } from '../stage/stage.js';
import { progress, rounded, table, type Report } from './report.js';

export interface IsolationOptions {
  seconds: number;
  rate: number;
}

const WAIT_MS = 30_000;
/** One that calls no tool, and one that writes through the same proxies to a healthy tool. */
const BYSTANDERS = ['plain', 'bystander'];

export function isolation({ seconds, rate }: IsolationOptions): Promise<Report> {
  return Stage.with({ brokers: 1 }, async (stage) => {
    await stage.addAll(2);
    let slowed = 0;
    stage.service.onWrite = ({ trouble }) => (slowed += trouble ? 1 : 0);
    progress('Warming up');
    await measure(stage, 'warm-up', seconds, rate);
    progress('Measuring');
    const before = await measure(stage, 'before', seconds, rate);
    progress(`Measuring with one tool slowed to ${SLOW_MS} ms`);
    stage.service.setTrouble('slow', 'naive');
    const during = await measure(stage, 'during', seconds, rate);

    const agents = BYSTANDERS.map((route, index) => {
      const [p99Before, p99During] = [before, during].map((phase) => quantile(phase[index]!, 0.99)) as [number, number];
      return {
        route,
        events: during[index]!.length,
        p50BeforeMs: rounded(quantile(before[index]!, 0.5)),
        p50DuringMs: rounded(quantile(during[index]!, 0.5)),
        p99BeforeMs: rounded(p99Before),
        p99DuringMs: rounded(p99During),
        ratio: rounded(p99During / p99Before),
      };
    });
    const passed = slowed > 0 && agents.every(({ ratio }) => ratio <= 2);
    return { passed, seconds, rate, slowed, agents, lines: [`${slowed} writes were slowed`, ...table(agents)] };
  });
}

/** Each bystander's latencies. Events leave on a fixed beat and are timed from it, so a stall hides none. */
async function measure({ client }: Stage, phase: string, seconds: number, rate: number): Promise<number[][]> {
  const latencies = BYSTANDERS.map((): Promise<number>[] => []);
  const slowOnes: Promise<unknown>[] = [];
  const startedAt = performance.now();
  for (let beat = 0; beat < seconds * rate * BYSTANDERS.length; beat++) {
    const dueAt = startedAt + (1000 * beat) / (rate * BYSTANDERS.length);
    while (performance.now() < dueAt) await sleep(dueAt - performance.now());
    const key = `${phase}-${beat}`;
    const event = (eventType: string, payload?: object): object => ({
      eventType,
      source: 'chaos',
      bizKey: key,
      payload: { key, ...payload },
    });
    slowOnes.push(client.send([event('write', { kind: 'write', tool: 'naive' })]));
    const index = beat % BYSTANDERS.length;
    const ended = client.request<EventRecord>(
      'POST',
      `/v1/events?wait=${WAIT_MS}`,
      event(BYSTANDERS[index]!),
      2 * WAIT_MS,
    );
    latencies[index]!.push(
      ended.then(({ body }) => (body.status === 'succeeded' ? performance.now() - dueAt : Infinity)),
    );
  }
  await Promise.all(slowOnes);
  return Promise.all(latencies.map((each) => Promise.all(each)));
}
