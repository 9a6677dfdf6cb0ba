import { hash } from 'node:crypto';
import { PgBoss } from 'pg-boss';
import { Batcher, deferred, handle, serve, within } from '../../../dist/tools/bench/src/inside/peer.js';

const QUEUE = 'events';
const FETCH_SIZE = 500;
/** Autovacuum may not look at the table for a minute. Until it has statistics, the planner picks indexes that cost three times as much. */
const ANALYSE_AT = 15_000;

const boss = new PgBoss({ connectionString: process.env.REACH_DATABASE_URL, openTelemetry: { enabled: false } });
await boss.start();
await boss.createQueue(QUEUE);

/** A job's id is a UUID, and a second job with the same id is dropped. */
const idOf = (bizKey) => hash('md5', bizKey);
let inserted = deferred();
let completed = 0;

async function addAll(events) {
  await boss.insert(
    QUEUE,
    events.map((data) => ({ id: idOf(data.bizKey), data })),
  );
  inserted.resolve();
  inserted = deferred();
}

/** In place of `work()`, which polls at most twice a second. An insert wakes it at once. */
async function work() {
  for (;;) {
    const next = inserted.promise;
    const jobs = await boss.fetch(QUEUE, { batchSize: FETCH_SIZE });
    await Promise.all(jobs.map((job) => handle(job.data)));
    if (jobs.length > 0)
      await boss.complete(
        QUEUE,
        jobs.map((job) => job.id),
      );
    if (completed < ANALYSE_AT && (completed += jobs.length) >= ANALYSE_AT)
      await boss.getDb().executeSql('ANALYZE pgboss.job');
    if (jobs.length < FETCH_SIZE) await within(500, next);
  }
}

async function recorded(keys) {
  const count = `SELECT count(*)::int FROM pgboss.job WHERE name = '${QUEUE}' AND state = 'completed'`;
  const query = keys ? [`${count} AND id = ANY($1)`, [keys.map(idOf)]] : [count];
  return (await boss.getDb().executeSql(...query)).rows[0].count;
}

const adds = new Batcher(addAll, { maxItems: 200 });
await Promise.all([serve({ add: (event) => adds.add(event), addAll, recorded }), work(), work()]);
