import { createRequire } from 'node:module';

interface Parsed {
  isDisallowed(url: string, userAgent: string): boolean | undefined;
  getCrawlDelay(userAgent: string): number | undefined;
}
const parse = createRequire(import.meta.url)('robots-parser') as (url: string, text: string) => Parsed;

const MAX_CRAWL_DELAY_MS = 86_400_000;

export interface Robots {
  allows(url: string): boolean;
  crawlDelayMs: number;
}

export interface Question {
  url: string;
  /** The robots.txt of its origin. */
  text: string;
  userAgent: string;
}

export interface Verdict {
  allowed: boolean;
  crawlDelayMs: number;
}

/** `/%66oo` is `/foo`. */
const unescaped = (text: string): string =>
  text.replace(/%[0-7][\da-f]/gi, (escape) => {
    const character = decodeURIComponent(escape);
    return /[\w.~-]/.test(character) ? character : escape;
  });

export function parseRobots(origin: string, text: string, userAgent: string): Robots {
  const parsed = parse(`${origin}/robots.txt`, unescaped(text));
  const product = /^[\w-]*/.exec(userAgent)![0];
  const delayMs = (parsed.getCrawlDelay(product) ?? 0) * 1000;
  return {
    allows: (url) => url === `${origin}/robots.txt` || !parsed.isDisallowed(unescaped(url), product),
    crawlDelayMs: Math.min(MAX_CRAWL_DELAY_MS, Math.max(0, delayMs || 0)),
  };
}
