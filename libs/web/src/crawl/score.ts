import { getDomain } from 'tldts';
import type { Link } from '../read/types.js';
import { isWithin } from '../url.js';

export interface Discovery {
  domains?: readonly string[];
  threshold?: number;
  maxPerDay?: number;
  reputations?: readonly { domain: string; score: number }[];
}

/** The score is the sum of each term's value times its weight. */
export interface Term {
  name: string;
  value: number;
  weight: number;
}

export const DEFAULT_PROMOTIONS_PER_DAY = 50;
const DEFAULT_THRESHOLD = 0.6;
const MAX_REFERRERS = 3;

const SIGNS: [name: string, weight: number, test: (link: Link, url: URL) => boolean][] = [
  ['nofollow', -0.3, ({ nofollow }) => nofollow === true],
  ['noLinkText', -0.1, ({ text }) => text === ''],
  ['tracking', -0.2, (_, { search }) => /[?&](utm_\w+|aff\w*|ref|gclid|fbclid)=/i.test(search)],
  [
    'utilityPage',
    -0.4,
    (_, { pathname }) => /\/(ads?|login|signin|signup|register|cart|share|search|tags?)(\/|\.|$)/i.test(pathname),
  ],
  ['download', -0.5, (_, { pathname }) => /\.(exe|apk|dmg|msi|zip|rar|iso)$/i.test(pathname)],
];

/** Who stands behind a URL: subdomains of one registered domain are not independent of each other. */
export function ownerOf(url: string): string {
  const { hostname, host } = new URL(url);
  return getDomain(hostname, { allowPrivateDomains: true }) ?? host;
}

/** `referrers` are the owners of the pages that link to it. */
export function scoreOf(
  link: Link,
  referrers: readonly string[],
  { reputations = [], domains = [], threshold = DEFAULT_THRESHOLD }: Discovery,
): { score: number; terms: Term[]; qualifies: boolean } {
  const url = new URL(link.url);
  const independent = new Set(referrers);
  independent.delete(ownerOf(link.url));
  const reputation = reputations.find(({ domain }) => isWithin(url.hostname, domain))?.score ?? 0;
  const terms = [
    { name: 'independentReferrers', value: Math.min(MAX_REFERRERS, independent.size), weight: 0.3 },
    { name: 'domainReputation', value: reputation, weight: 0.5 },
    ...SIGNS.filter(([, , test]) => test(link, url)).map(([name, weight]) => ({ name, value: 1, weight })),
  ];
  const score = Math.round(1000 * terms.reduce((sum, { value, weight }) => sum + value * weight, 0)) / 1000;
  return { score, terms, qualifies: score >= threshold && domains.some((domain) => isWithin(url.hostname, domain)) };
}
