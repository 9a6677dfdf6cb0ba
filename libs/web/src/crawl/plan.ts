import { isListing } from '../read/fields.js';
import type { FieldRule, Link } from '../read/types.js';
import { webUrl } from '../url.js';
import type { Page } from '../web.js';

/** What planning needs to know of a source. */
export interface Source {
  url: string;
  paths?: readonly string[];
  /** The time between two ticks of its trigger. */
  intervalSec: number;
  revisitSec?: number;
  depth?: number;
  maxLinks?: number;
  fields?: readonly FieldRule[];
}

/** Why a page is fetched: `index` is a sitemap that a sitemap names, `item` a followed link, `found` a candidate. */
export type Role = 'entry' | 'fallback' | 'watched' | 'index' | 'item' | 'found';

export interface Target {
  url: string;
  role: Role;
  /** How many links lead to it from the entry. */
  depth: number;
  /** When its list says that it changed. A later time makes it due again. */
  listedAt?: string;
}

const DEFAULT_MAX_LINKS = 500;
const MAX_CANDIDATES = 50;
const MAX_ATTEMPTS = 5;
/** Further attempts, an interval apart, at a page that nothing else would bring back. */
const MAX_LATE_ATTEMPTS = 5;

const patternsOf = ({ paths = [] }: Source): string[] => paths.filter((path) => path.includes('*'));
const isStart = (role: Role): boolean => role === 'entry' || role === 'fallback';
/** A page that is there for its links. */
const isList = (source: Source, role: Role): boolean => role === 'index' || (isStart(role) && !!source.paths?.length);

/** `*` stands for any text. Takes linear time, unlike a regular expression made from the pattern. */
export function matchesPath(pattern: string, url: string): boolean {
  const { pathname, search } = new URL(url);
  const path = pathname + (pattern.includes('?') ? search : '');
  const [first, ...rest] = pattern.replace(/[^ -~]+/gu, (text) => encodeURI(text)).split('*');
  const last = rest.pop()!;
  let at = path.startsWith(first!) ? first!.length : -1;
  for (const part of rest) if (at >= 0 && (at = path.indexOf(part, at)) >= 0) at += part.length;
  return at >= 0 && path.endsWith(last) && path.length - last.length >= at;
}

export function startsOf({ url, paths = [] }: Source): Target[] {
  const watched = paths.flatMap((path) => (path.includes('*') ? [] : (webUrl(path, url) ?? [])));
  // An entry that is also watched is a document, not only a list.
  const roles = new Map<string, Role>([[webUrl(url)!, 'entry'], ...watched.map((own) => [own, 'watched'] as const)]);
  return [...roles].map(([own, role]) => ({ url: own, role, depth: 0 }));
}

/** A source's rules describe its documents, not its lists or other sites' pages. */
export function rulesFor(source: Source, role: Role): readonly FieldRule[] {
  if (isList(source, role)) return [{ name: 'text', required: false }];
  return role === 'found' ? [] : (source.fields ?? []);
}

/** The patterns of which a page must have a link to one, as that is all that it is visited for. */
export const linksWanted = (source: Source, role: Role): string[] => (isStart(role) ? patternsOf(source) : []);

/** An empty feed or sitemap is in order. A page without such a link is a shell, or has been redesigned. */
export function lacksLinks(patterns: readonly string[], page: Pick<Page, 'format' | 'links'>, at?: string): boolean {
  if (patterns.length === 0 || page.format !== 'html') return false;
  const { host } = new URL(at!);
  return !page.links.some(({ url }) => new URL(url).host === host && patterns.some((one) => matchesPath(one, url)));
}

export function isDocument(source: Source, role: Role, { format }: Pick<Page, 'format'>): boolean {
  return !isList(source, role) && format !== 'sitemap' && !(format === 'feed' && role !== 'found');
}

/** Sorts a page's links into those that are fetched and those that enter the candidate pool. */
export function linksFrom(
  source: Source,
  from: Target,
  page: Page,
): { targets: Target[]; candidates: Link[]; note?: string } {
  const patterns = patternsOf(source);
  const lists = isListing(page.format);
  const { host } = new URL(page.url!);
  const isPicked = ({ url, sitemap }: Link): boolean => {
    if (from.role === 'found' || from.depth >= (source.depth ?? 1)) return false;
    if (sitemap) return from.role !== 'index';
    if (!lists && new URL(url).host !== host) return false;
    return patterns.length > 0 ? patterns.some((pattern) => matchesPath(pattern, url)) : lists;
  };
  const picked = new Map(page.links.filter(isPicked).map((link) => [link.url, link]));
  const targets = [...picked.values()]
    .slice(0, source.maxLinks ?? DEFAULT_MAX_LINKS)
    .map(({ url, at, sitemap }): Target => {
      return sitemap
        ? { url, role: 'index', depth: from.depth }
        : { url, role: 'item', depth: from.depth + 1, listedAt: at };
    });
  const found = lists ? [] : page.links.filter(({ url, inText }) => inText && !picked.has(url) && url !== page.url);
  const note =
    picked.size > targets.length
      ? `Followed ${targets.length} of ${picked.size} links. Raise maxLinks for more.`
      : undefined;
  return { targets, candidates: found.slice(0, MAX_CANDIDATES), note };
}

/** A well-rated source is wanted sooner. */
export function slackMs(source: Source, weight: number): number {
  return Math.round((source.intervalSec * 1000) / weight);
}

/** When a page is next due, unless it takes a tick or a link to bring it back, and how many attempts in a row have failed by then. */
export function nextVisit(
  source: Source,
  { role, attempts, weight }: { role: Role; attempts: number; weight: number },
  error?: { retryable: boolean; retryAfterMs?: number },
): { inMs?: number; attempts: number } {
  if (error?.retryable && attempts + 1 < MAX_ATTEMPTS) {
    return { inMs: error.retryAfterMs ?? 1000 * 2 ** attempts, attempts: attempts + 1 };
  }
  if (role === 'entry' || role === 'watched' || role === 'index') return { attempts: 0 };
  if (
    error?.retryable &&
    role !== 'fallback' &&
    !source.revisitSec &&
    attempts + 1 < MAX_ATTEMPTS + MAX_LATE_ATTEMPTS
  ) {
    return { inMs: slackMs(source, Math.min(1, weight)), attempts: attempts + 1 };
  }
  const isRevisited = role !== 'fallback' && source.revisitSec && (!error || error.retryable);
  return { inMs: isRevisited ? source.revisitSec! * 1000 : undefined, attempts: 0 };
}
