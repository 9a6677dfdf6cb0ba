// Two processes, as it is usually deployed: one Node thread would leave a core partly idle.
import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { Batcher, handle, serve } from '../../../dist/tools/bench/src/inside/peer.js';

const connection = new Redis(process.env.REACH_REDIS_URL, { maxRetriesPerRequest: null, enableAutoPipelining: true });

if (process.argv[2] === 'worker') {
  await new Worker('events', (job) => handle(job.data), { connection, concurrency: 200 }).waitUntilReady();
  console.log('ready');
} else {
  const queue = new Queue('events', { connection });
  const addAll = (events) =>
    queue.addBulk(events.map((data) => ({ name: 'event', data, opts: { jobId: data.bizKey } })));
  const adds = new Batcher(addAll, { maxItems: 200, parallel: 2 });
  await serve({
    add: (event) => adds.add(event),
    addAll,
    recorded: async (keys) =>
      keys
        ? (await connection.zmscore(queue.toKey('completed'), keys)).filter(Boolean).length
        : queue.getCompletedCount(),
  });
}
