import { LRUCache } from 'lru-cache';
import { digest } from '#json';
import type { HotState } from '#state';
import { WebError } from '../error.js';
import { isWithin } from '../url.js';
import { FAILURES_BEFORE_PAUSE, isOverloaded, retryAfterMs } from './backoff.js';
import type { NetOptions } from './options.js';
import { Pacer, type Patience } from './pacer.js';
import { Redirects } from './redirects.js';
import { RobotsCache } from './robots-cache.js';
import type { Verdict } from './robots.js';
import { Transport, type Answer, type Resolver } from './transport.js';

export interface Validators {
  etag?: string;
  lastModified?: string;
}

/** What a fetch took, filled in as it goes. Times are epoch milliseconds. */
export interface Timing {
  waitedMs: number;
  httpStatus?: number;
  requestStartedAt?: number;
  requestEndedAt?: number;
  parsedAt?: number;
}

export interface Trip extends Patience {
  timing: Timing;
  /** Its headers go to these domains only. */
  profile?: { domains: readonly string[]; headers: Record<string, string> };
  /** For a caller that keeps its own copy and would rather come back than wait or retry. It may be answered 304. */
  scheduled?: { validators: Validators; maxWaitMs: number };
}

export const validatorsOf = ({ headers }: Answer): Validators => ({
  etag: headers.etag,
  lastModified: headers['last-modified'],
});

const conditions = ({ etag, lastModified }: Validators = {}): Record<string, string> => ({
  ...(etag && { 'if-none-match': etag }),
  ...(lastModified && { 'if-modified-since': lastModified }),
});

/** Fetches politely. Each hop of a redirect passes the guard, robots.txt and the site's limits anew. */
export class Fetcher {
  private readonly transport: Transport;
  private readonly pacer: Pacer;
  private readonly redirects: Redirects;
  private readonly robots: RobotsCache;
  private readonly copies = new LRUCache<string, { answer: Answer; at: number }>({
    maxSize: 32 * 2 ** 20,
    sizeCalculation: ({ answer }) => 2048 + answer.bytes.length,
  });

  constructor(
    hot: HotState,
    toolId: string,
    private readonly options: NetOptions,
    resolve?: Resolver,
  ) {
    this.transport = new Transport(options, resolve);
    this.pacer = new Pacer(hot, toolId, options);
    this.redirects = new Redirects(hot, options.maxRedirects);
    this.robots = new RobotsCache(hot, options.userAgent);
  }

  async fetch(url: string, trip: Trip): Promise<Answer> {
    const { scheduled } = trip;
    if (scheduled) return this.once(url, trip, scheduled.validators);
    const key = digest(url, JSON.stringify(trip.profile ?? null));
    for (let attempt = 1; ; attempt++) {
      const copy = this.copies.get(key);
      if (copy && performance.now() - copy.at < this.options.refetchMs) return copy.answer;
      try {
        const fetched = await this.once(url, trip, copy && validatorsOf(copy.answer));
        const answer = fetched.status === 304 ? copy!.answer : fetched;
        this.copies.set(key, { answer, at: performance.now() });
        return answer;
      } catch (error) {
        const restMs = (error instanceof WebError && error.details.retryAfterMs) || Infinity;
        if (attempt >= FAILURES_BEFORE_PAUSE || performance.now() + restMs > trip.until) throw error;
      }
    }
  }

  private async once(first: string, trip: Trip, validators?: Validators): Promise<Answer> {
    const { signal, profile, scheduled, timing } = trip;
    const conditional = conditions(validators);
    const answer = await this.follow(first, JSON.stringify(profile ?? null), async (url, hop) => {
      const brief = (): Patience => (scheduled ? { signal, until: performance.now() + scheduled.maxWaitMs } : trip);
      const robots = this.options.robots ? await this.verdictOn(url, brief, timing) : undefined;
      if (robots?.allowed === false) {
        throw new WebError('ROBOTS_DISALLOWED', `The robots.txt of ${url.host} disallows ${url.pathname}.`);
      }
      if (hop === 0) await timed(timing, this.pacer.spaceOut(url, brief()));
      const isDowngraded = first.startsWith('https:') && url.protocol === 'http:';
      const isTrusted = !isDowngraded && profile?.domains.some((domain) => isWithin(url.hostname, domain));
      const headers = { ...(isTrusted && profile!.headers), ...conditional };
      return this.request(url, headers, robots?.crawlDelayMs ?? 0, { ...brief(), timing }, isOverloaded);
    });
    const { status, url } = answer;
    if (status < 300 || (status === 304 && Object.keys(conditional).length > 0)) return answer;
    throw new WebError('TOOL_FAILED', `${url} answered ${status}.`, { status, retryable: status >= 500 });
  }

  private follow(first: string, asker: string, get: (url: URL, hop: number) => Promise<Answer>): Promise<Answer> {
    return this.redirects.follow(first, asker, (url, hop) => {
      this.transport.checkLiteral(url);
      return get(url, hop);
    });
  }

  /** By RFC 9309, a missing file allows everything, and nothing is allowed while the server fails to give it. */
  private verdictOn(page: URL, patience: () => Patience, total: Timing): Promise<Verdict> {
    const fetch = async (): Promise<Buffer> => {
      const timing = { waitedMs: 0 };
      const isFailure = (status: number): boolean => status === 429 || status >= 500;
      try {
        const get = (url: URL): Promise<Answer> => this.request(url, {}, 0, { ...patience(), timing }, isFailure);
        return (await this.follow(`${page.origin}/robots.txt`, 'robots', get)).bytes;
      } catch (error) {
        if (error instanceof WebError && error.code === 'TOO_MANY_REDIRECTS') return Buffer.alloc(0);
        throw error;
      } finally {
        total.waitedMs += timing.waitedMs;
      }
    };
    return this.robots.judge(page, patience().signal, fetch, async ({ crawlDelayMs }) =>
      crawlDelayMs > 0 ? this.pacer.rest(page.host, crawlDelayMs) : undefined,
    );
  }

  private async request(
    url: URL,
    headers: Record<string, string>,
    crawlDelayMs: number,
    { timing, ...patience }: Patience & { timing: Timing },
    isFailure: (status: number) => boolean,
  ): Promise<Answer> {
    const permit = await timed(timing, this.pacer.enter(url, crawlDelayMs, patience));
    let askedMs = 0;
    try {
      timing.requestStartedAt ??= Date.now();
      const answer = await this.transport.get(url, headers, patience.signal);
      const status = (timing.httpStatus = answer.status);
      if (isFailure(status)) {
        askedMs = retryAfterMs(answer.headers['retry-after'], Date.now());
        throw new WebError('TOOL_FAILED', `${url.href} answered ${status}.`, { status, retryable: true });
      }
      await permit.succeeded();
      return answer;
    } catch (error) {
      if (error instanceof WebError && error.details.retryable)
        error.details.retryAfterMs = await permit.failed(askedMs);
      throw error;
    } finally {
      timing.requestEndedAt = Date.now();
      await permit.leave();
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.transport.close(), this.robots.close()]);
  }
}

function timed<T>(timing: Timing, waiting: Promise<T>): Promise<T> {
  const startedAt = performance.now();
  return waiting.finally(() => (timing.waitedMs += Math.round(performance.now() - startedAt)));
}
