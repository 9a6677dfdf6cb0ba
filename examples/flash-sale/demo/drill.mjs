// The sale, with the platform killed at the worst moment and Redis flushed twice.
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { ATTEMPTS, CLICKS, CUSTOMERS, rush } from './rush.mjs';

const WAIT_LIMIT_MS = 600_000;

// The coupons go in a fraction of a second. To kill in the midst of that, commits after the 40th wait for our lock.
// They go through once the platform is dead, which leaves orders that it never heard of.
const HOLD_COMMITS = `
  SELECT pg_advisory_lock(1);
  CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF (SELECT count(*) FROM orders WHERE coupon_id = 1) > 40 THEN PERFORM pg_advisory_xact_lock_shared(1); END IF;
    RETURN NULL;
  END $$;
  CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON orders INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hold()`;
const HELD = `SELECT count(*)::integer AS held FROM pg_locks WHERE locktype = 'advisory' AND objid = 1 AND NOT granted`;
const SOLD = `SELECT count(*)::integer AS sold, count(DISTINCT customer_id)::integer AS buyers FROM orders WHERE coupon_id = 1`;

async function flush(redisUrl) {
  const redis = new Redis(redisUrl);
  const keys = await redis.dbsize();
  await redis.flushall();
  redis.disconnect();
  return keys;
}

/** A kill can make the outbox relay a row twice, so there may be more events than attempts. */
async function allHaveEnded(admin) {
  const answered = new Set();
  let ended = 0;
  for (let cursor = ''; cursor !== null;) {
    const { items, nextCursor } = await admin(`/events?limit=1000&cursor=${cursor}`);
    for (const { status, bizKey, eventId } of items) {
      if (status === 'running' || status === 'waiting') return false;
      if (status === 'succeeded') answered.add(bizKey);
      else if (status !== 'duplicate') throw new Error(`Attempt ${eventId} ended as ${status}.`);
    }
    [ended, cursor] = [ended + items.length, nextCursor];
  }
  return answered.size === CLICKS && ended >= ATTEMPTS;
}

/** Resolves to whether exactly the stock was sold, one to a customer. */
export async function drill({ db, admin, platform, shopUrl, redisUrl }) {
  const startedAt = Date.now();
  const say = (line) => console.log(`${((Date.now() - startedAt) / 1000).toFixed(1).padStart(6)} s  ${line}`);
  const row = async (query) => (await db.query(query)).rows[0];
  async function until(what, holds, pauseMs = 250) {
    for (; !(await holds()); await sleep(pauseMs)) {
      platform.checkRunning();
      if (Date.now() - startedAt > WAIT_LIMIT_MS) throw new Error(`Gave up waiting for ${what}.`);
    }
  }
  const any = async (filter) => (await admin(`/events?limit=1&${filter}`)).items.length > 0;

  async function faults(holder) {
    await until('the first orders', async () => (await row(HELD)).held > 0, 20);
    await platform.kill();
    say(`kill -9 of all four tiers, with ${(await row(SOLD)).sold} sold and ${(await row(HELD)).held} committing`);
    await holder.query('SELECT pg_advisory_unlock(1)');
    await holder.query('DROP FUNCTION hold CASCADE');
    say(`Flushed Redis of ${await flush(redisUrl)} keys`);
    await platform.start();
    say('The platform is back');
    await until('the middle of the crowd', () => any(`correlationId=buyer-${CUSTOMERS / 2}`));
    say(`Flushed Redis of ${await flush(redisUrl)} keys, under load`);
  }

  const holder = await db.connect();
  await holder.query(HOLD_COMMITS);
  say(`${ATTEMPTS} attempts begin`);
  const sent = rush(shopUrl).then(() => say('The shop has taken every attempt'));
  await Promise.all([sent, faults(holder).finally(() => holder.release())]);

  // The first two are cheap signs of the end, and the count is the proof.
  await until('the last customer', () => any(`correlationId=buyer-${CUSTOMERS - 1}&status=succeeded`));
  await until('the queues to empty', async () => !(await any('status=waiting')) && !(await any('status=running')));
  await until('every attempt to end', () => allHaveEnded(admin));
  say(`All ${CLICKS} clicks are answered, and their copies have ended`);
  const { sold, buyers } = await row(SOLD);
  const { stock } = await row('SELECT stock FROM coupons WHERE id = 1');
  say(`The orders table: ${sold} of ${stock} coupons sold, to ${buyers} customers`);
  return sold === stock && buyers === stock;
}
