import { LRUCache } from 'lru-cache';
import type { HotState } from '#state';
import { MAX_ROBOTS_BYTES, parseRobots, type Robots } from './robots.js';

/** Together under the day for which RFC 9309 lets a copy be used. */
const SHARED_TTL_MS = 12 * 3_600_000;
const OWN_TTL_MS = 600_000;

/** Each origin's rules, fetched by one request of this process at a time and shared with the other replicas. */
export class RobotsCache {
  private readonly parsed = new LRUCache<string, Robots>({ maxSize: 16 * 2 ** 20, ttl: OWN_TTL_MS });
  private readonly loading = new Map<string, Promise<unknown>>();

  constructor(
    private readonly hot: HotState,
    private readonly userAgent: string,
  ) {}

  /** `fetched` is awaited before anybody can use rules that `fetch` has just brought. */
  async of(origin: string, fetch: () => Promise<Buffer>, fetched: (robots: Robots) => Promise<void>): Promise<Robots> {
    // Another's failure may be only its own impatience, so each caller tries for itself.
    while (this.loading.has(origin)) await this.loading.get(origin);
    const known = this.parsed.get(origin);
    if (known) return known;
    const load = async (): Promise<Robots> => {
      const key = `web:robots:${origin}`;
      const [shared] = await this.hot.get([key]);
      const text = shared ?? (await fetch()).toString('utf8', 0, MAX_ROBOTS_BYTES);
      const robots = parseRobots(origin, text, this.userAgent);
      if (shared === undefined) {
        await fetched(robots);
        await this.hot.set([{ key, value: text, ttlMs: SHARED_TTL_MS }]);
      }
      this.parsed.set(origin, robots, { size: 1024 + text.length });
      return robots;
    };
    const loaded = load().finally(() => this.loading.delete(origin));
    this.loading.set(
      origin,
      loaded.catch(() => undefined),
    );
    return loaded;
  }
}
