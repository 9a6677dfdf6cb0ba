// What the peers' programs in tools/bench/peers share: the way in, and the handler.
import { createServer } from 'node:http';
import { Pool } from 'undici';
import { tally, type Handled } from './tally.js';

export { Batcher, deferred, within } from '#support';
export { tally };

export interface Peer {
  /** Each resolves once the events are stored. */
  add?(event: Handled): Promise<unknown>;
  addAll(events: Handled[]): Promise<unknown>;
  /** The completions in its store, of these keys or else of all. */
  recorded?(keys?: string[]): Promise<number>;
}

const { BENCH_PORT, BENCH_KEY, BENCH_SERVICE_URL, BENCH_WORKLOAD, BENCH_TOPIC, REACH_KAFKA_BROKERS } = process.env;
const service = new Pool(BENCH_SERVICE_URL!, { connections: 100 });

export const callsTool = BENCH_WORKLOAD === 'tool';

export function write({ bizKey, payload }: Handled): Promise<void> {
  const headers = { 'content-type': 'application/json', 'idempotency-key': bizKey };
  const body = JSON.stringify({ key: bizKey, n: payload.n });
  return new Promise((resolve, reject) =>
    service.dispatch(
      { method: 'POST', path: '/write', headers, body },
      {
        onRequestStart: () => undefined,
        onResponseStart: (controller, status) => status === 200 || controller.abort(new Error(`Status ${status}`)),
        onResponseEnd: () => resolve(),
        onResponseError: (_controller, error) => reject(error),
      },
    ),
  );
}

export async function handle(event: Handled): Promise<void> {
  if (callsTool) await write(event);
  tally(event);
}

/** Offsets are committed once the peer has stored the batch. */
async function consume(peer: Peer): Promise<void> {
  const { openKafkaClient } = await import('#bus');
  const client = await openKafkaClient({ brokers: REACH_KAFKA_BROKERS!.split(',') });
  const consumer = client.consumer({ groupId: 'peer', maxWaitTimeInMs: 100, maxBytesPerPartition: 1 << 19 });
  await consumer.subscribe({ topic: BENCH_TOPIC!, fromBeginning: true });
  await consumer.run({
    partitionsConsumedConcurrently: 3,
    eachBatch: async ({ batch }) => {
      await peer.addAll(batch.messages.map(({ value }) => JSON.parse(String(value)) as Handled));
    },
  });
}

/** Bare `node:http`, with no validation: the least that a user could put in front of a queue. */
export async function serve(peer: Peer): Promise<void> {
  const authorization = `Bearer ${BENCH_KEY}`;
  const answer = async (path: string, text: string): Promise<string> => {
    const value = JSON.parse(text) as Handled & Handled[] & { keys?: string[] };
    if (path === '/recorded') return String(await peer.recorded!(value.keys));
    await (path === '/events' ? peer.add!(value) : peer.addAll(value));
    return '{}';
  };
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const reply = (status: number, body: string): void => {
      response.statusCode = status;
      response.end(body);
    };
    if (request.headers.authorization !== authorization) return reply(401, '');
    let text = '';
    request.setEncoding('utf8').on('data', (chunk: string) => (text += chunk));
    request.on('end', () => {
      answer(request.url!, text).then(
        (body) => reply(202, body),
        (error: unknown) => reply(500, String(error)),
      );
    });
  });
  if (BENCH_WORKLOAD === 'source') await consume(peer);
  server.listen(Number(BENCH_PORT), '127.0.0.1', () => console.log('ready'));
}
