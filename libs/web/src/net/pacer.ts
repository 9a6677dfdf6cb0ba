import { randomUUID } from 'node:crypto';
import { digest } from '#json';
import type { HotState } from '#state';
import { sleep } from '#support';
import { WebError } from '../error.js';
import { isWithin } from '../url.js';
import { restAfter } from './backoff.js';
import type { NetOptions } from './options.js';

/** How long a request may wait to be sent. */
export interface Patience {
  signal: AbortSignal;
  /** By `performance.now()`. */
  until: number;
}

export interface Permit {
  /** Each returns once other replicas can see the outcome. `failed` says for how long the site now rests. */
  succeeded(): Promise<void>;
  failed(askedMs: number): Promise<number>;
  leave(): Promise<void>;
}

const POLL_MS = 20;
const RETRY_SHARE = 0.2;
const SLOT_MARGIN_MS = 2000;
const BUSY_RETRY_MS = 1000;

const later = (why: string, ms: number, field?: string): WebError =>
  new WebError('RATE_LIMITED', `${why} Try again in ${Math.ceil(ms / 1000)} s.`, {
    retryable: true,
    retryAfterMs: Math.ceil(ms),
    field,
  });

/**
 * Decides when a request may go, across replicas. A site has one slot, which stays taken for the site's interval after
 * each answer. So the site itself sees that gap between requests, whatever delays them on the way, and a slow site
 * holds only one of the shared slots. A site's limits are the same for every web tool; the shared ones are per tool.
 */
export class Pacer {
  constructor(
    private readonly hot: HotState,
    private readonly toolId: string,
    private readonly options: NetOptions,
  ) {}

  /** Keeps fetches of one URL apart. The back-off paces a retry instead. */
  async spaceOut(url: URL, patience: Patience): Promise<void> {
    if ((await this.awaitRest(url.host, patience)) > 0 || this.options.refetchMs === 0) return;
    const key = `web:url:${digest(url.href)}`;
    await this.turn(key, this.options.refetchMs, patience, 'This URL has just been fetched.', 'url');
  }

  async rest(site: string, ms: number): Promise<void> {
    await this.hot.set([{ key: `web:rest:${site}`, value: String(Date.now() + ms), ttlMs: ms }]);
  }

  async enter({ host: site, hostname }: URL, crawlDelayMs: number, patience: Patience): Promise<Permit> {
    const { hot, options, toolId } = this;
    const rate = options.sites.find(({ domain }) => isWithin(hostname, domain))?.requestsPerSec;
    const intervalMs = Math.max(crawlDelayMs, 1000 / (rate ?? options.siteRequestsPerSec));
    await this.awaitRest(site, patience);
    await this.turn(`web:turn:${site}`, intervalMs, patience, `${site} is at its rate.`);

    const holder = randomUUID();
    const siteKey = `web:slot:${site}`;
    const held = new Map<string, number>();
    const tokenMs = 1000 / options.requestsPerSec;
    const ttlMs = Math.ceil(options.concurrency * tokenMs + options.requestTimeoutMs + intervalMs + SLOT_MARGIN_MS);
    const take = async (key: string, limit: number): Promise<void> => {
      held.set(key, limit);
      // Each try also renews the slots that are already held.
      while (
        (await Promise.all([...held].map(([at, most]) => hot.takeSlot(at, holder, most, ttlMs)))).includes(false)
      ) {
        await this.wait(POLL_MS, patience, `${key === siteKey ? site : toolId} is busy.`, BUSY_RETRY_MS);
      }
    };
    const free = (): Promise<unknown> => Promise.all([...held.keys()].map((key) => hot.freeSlot(key, holder)));
    let failures: number;
    try {
      await take(siteKey, 1);
      // The request before this one may have failed meanwhile.
      failures = await this.awaitRest(site, patience);
      if (failures > 0) await take(`web:retries:${toolId}`, Math.max(1, Math.floor(options.concurrency * RETRY_SHARE)));
      await take(`web:slots:${toolId}`, options.concurrency);
      // Last, or those that had waited for a slot with a token in hand would all go at once.
      await this.turn(`web:rate:${toolId}`, tokenMs, patience, `${toolId} is at its rate.`);
    } catch (error) {
      await free();
      throw error;
    }
    const failuresKey = `web:failures:${site}`;
    return {
      succeeded: async () => (failures > 0 ? hot.delete([failuresKey]) : undefined),
      failed: async (askedMs) => {
        const inARow = await hot.add(failuresKey, 1, askedMs + options.backoffMs * 2 + options.pauseMs * 2);
        const restMs = restAfter(inARow, askedMs, options);
        await this.rest(site, restMs);
        return restMs;
      },
      leave: async () => {
        held.delete(siteKey);
        await Promise.all([hot.takeSlot(siteKey, holder, 1, Math.ceil(intervalMs)), free()]);
      },
    };
  }

  /** Returns the site's failures in a row. The key's life is what counts: the time in it is by another's clock. */
  private async awaitRest(site: string, patience: Patience): Promise<number> {
    for (;;) {
      const [until, failures] = await this.hot.get([`web:rest:${site}`, `web:failures:${site}`]);
      if (until === undefined) return Number(failures ?? 0);
      const why = failures
        ? `${site} is left alone after failures (${failures} in a row).`
        : `${site} asks for a delay.`;
      await this.wait(Math.max(POLL_MS, Number(until) - Date.now()), patience, why);
    }
  }

  private async turn(
    key: string,
    intervalMs: number,
    { until, signal }: Patience,
    why: string,
    field?: string,
  ): Promise<void> {
    const { taken, waitMs } = await this.hot.takeTurn(key, intervalMs, Math.max(0, until - performance.now()));
    if (!taken) throw later(why, waitMs, field);
    if (waitMs > 0) await sleep(waitMs, signal);
    signal.throwIfAborted();
  }

  private async wait(ms: number, { until, signal }: Patience, why: string, retryMs = ms): Promise<void> {
    if (performance.now() + ms > until) throw later(why, retryMs);
    await sleep(ms, signal);
    signal.throwIfAborted();
  }
}
