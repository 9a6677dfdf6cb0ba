import { LRUCache } from 'lru-cache';
import type { Outcome } from '../error.js';
import { parseRobots, type Question, type Robots, type Verdict } from './robots.js';

const parsed = new LRUCache<string, { text: string; robots: Robots }>({
  maxSize: 4 * 2 ** 20,
  sizeCalculation: ({ text }) => 1024 + text.length,
});

/** Matching is done here too, since a file of wildcards makes it far slower than parsing. */
export default function judgeInWorker({ url, text, userAgent }: Question): Outcome<Verdict> {
  const { origin } = new URL(url);
  const known = parsed.get(origin);
  const robots = known?.text === text ? known.robots : parseRobots(origin, text, userAgent);
  parsed.set(origin, { text, robots });
  return { value: { allowed: robots.allows(url), crawlDelayMs: robots.crawlDelayMs } };
}
