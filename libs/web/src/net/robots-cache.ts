import { LRUCache } from 'lru-cache';
import type { HotState } from '#state';
import { Threads } from '../threads.js';
import type { Question, Verdict } from './robots.js';

/** RFC 9309 asks for at least this much to be read. */
const MAX_BYTES = 500 * 1024;
/** Together under the day for which RFC 9309 lets a copy be used. */
const SHARED_TTL_MS = 12 * 3_600_000;
const OWN_TTL_MS = 600_000;
const NO_RULES: Verdict = { allowed: true, crawlDelayMs: 0 };

/** Each origin's rules, fetched by one request of this process at a time and shared with the other replicas. */
export class RobotsCache {
  private readonly texts = new LRUCache<string, string>({
    maxSize: 16 * 2 ** 20,
    sizeCalculation: (text) => 1024 + text.length,
    ttl: OWN_TTL_MS,
  });
  private readonly loading = new Map<string, Promise<unknown>>();
  /** Not the threads that read pages, behind which every fetch would have to queue. */
  private readonly threads = new Threads<Question, Verdict>({
    worker: 'net/robots-worker.js',
    subject: "the site's robots.txt",
    maxHeapMb: 128,
  });

  constructor(
    private readonly hot: HotState,
    private readonly userAgent: string,
  ) {}

  /** `fetched` is awaited before anybody can use rules that `fetch` has just brought. */
  async judge(
    { origin, href: url }: URL,
    signal: AbortSignal,
    fetch: () => Promise<Buffer>,
    fetched: (verdict: Verdict) => Promise<void>,
  ): Promise<Verdict> {
    const by = async (text: string): Promise<Verdict> =>
      text ? this.threads.run({ url, text, userAgent: this.userAgent }, signal) : NO_RULES;
    // Another's failure may be only its own impatience, so each caller tries for itself.
    while (this.loading.has(origin)) await this.loading.get(origin);
    const known = this.texts.get(origin);
    if (known !== undefined) return by(known);
    const load = async (): Promise<Verdict> => {
      const key = `web:robots:${origin}`;
      const [shared] = await this.hot.get([key]);
      const text = shared ?? (await fetch()).toString('utf8', 0, MAX_BYTES);
      const verdict = await by(text);
      if (shared === undefined) {
        await fetched(verdict);
        await this.hot.set([{ key, value: text, ttlMs: SHARED_TTL_MS }]);
      }
      this.texts.set(origin, text);
      return verdict;
    };
    const loaded = load().finally(() => this.loading.delete(origin));
    this.loading.set(
      origin,
      loaded.catch(() => undefined),
    );
    return loaded;
  }

  close(): Promise<void> {
    return this.threads.close();
  }
}
