import type { DiscoveryConfig, SourceConfig } from '#config';
import { PLATFORM_SOURCE, timeOfId, type IdMaker, type ReachError } from '#events';
import { encodeAccepted, type Outgoing } from '#flows';
import {
  addWebPages,
  addWebVersion,
  closeWebReview,
  logWebTasks,
  noteWebSourceCheck,
  openWebReview,
  poolWebCandidates,
  postponeWebPage,
  refreshWebDocument,
  releaseWebSite,
  rescheduleWebPage,
  storedFingerprint,
  type DuePage,
  type Standing,
} from '#ledger';
import type { Sql } from '#state';
import { traceIdOf } from '#telemetry';
import * as web from '#web';

interface Transaction {
  sql: Sql;
  messages: Outgoing[];
  ids: IdMaker;
}

export type TimedSource = SourceConfig & web.Source;

interface Visited {
  page: DuePage;
  source: TimedSource;
  discovery: DiscoveryConfig;
  crawl: web.Crawl;
  error?: ReachError;
  /** The `traceparent` of the visit, where tracing is on. */
  trace?: string;
}

type Outcome = Pick<web.Task, 'status' | 'code' | 'reason'>;
type Raise = (eventType: string, occasion: string | number, payload: object) => void;

const RANKS = { low: 0, normal: 2, high: 4 };
/** An event carries a document's fields only while they are small. */
const MAX_FIELDS_LENGTH = 16_384;

export const standingOf = (source: TimedSource, weight: number): Standing => ({
  source: source.name,
  rank: RANKS[source.priority ?? 'normal'],
  slackMs: web.slackMs(source, weight),
});

async function store(sql: Sql, { page, source: config }: Visited, result: web.Result, raise: Raise): Promise<Outcome> {
  const { id, source, url } = page;
  const { status, missing, fields } = result.page;
  if (status === 'manual_feedback') {
    const { isNew } = await openWebReview(sql, source, url, result);
    if (isNew) raise('DOC_NEEDS_REVIEW', page.dueAt, { reviewId: id, source, url, missing });
    return { status, code: 'MANUAL_FEEDBACK', reason: `Found no ${missing.join(', ')}.` };
  }
  await closeWebReview(sql, id);
  if (!web.isDocument(config, page.role, result.page)) return { status: 'ok' };
  const fingerprint = web.fingerprintOf(result.page);
  const change = web.changeBetween(await storedFingerprint(sql, id), fingerprint);
  if (change === 'similar') await refreshWebDocument(sql, id);
  if (change !== 'different') return { status: 'unchanged', reason: change };
  const { documentId, version, title, publishedAt, summary } = await addWebVersion(sql, page, result.page, fingerprint);
  const small = JSON.stringify(fields).length <= MAX_FIELDS_LENGTH ? fields : undefined;
  raise('DOC_UPDATED', version, { documentId, source, url, version, title, publishedAt, summary, fields: small });
  return { status: 'changed' };
}

/** Says so if links were left out. */
async function follow(
  sql: Sql,
  { page, source, discovery }: Visited,
  read: web.Page,
  onward: Standing,
): Promise<string | undefined> {
  const { targets, candidates, note } = web.linksFrom(source, page, read);
  await addWebPages(sql, targets, onward);
  await poolWebCandidates(
    sql,
    candidates,
    { seed: source.name, url: page.url, owner: web.ownerOf(read.url!) },
    {
      scoreOf: (link, referrers) => web.scoreOf(link, referrers, discovery),
      maxPerDay: discovery.maxPerDay ?? web.DEFAULT_PROMOTIONS_PER_DAY,
    },
  );
  return note;
}

/** A page whose turn has not come. Its whole site waits, unless only this URL has to. */
export async function postpone(sql: Sql, page: DuePage, { waitedMs }: web.Timing, error: ReachError): Promise<void> {
  const { field, retryAfterMs = 0 } = error;
  const [siteMs, ownMs] = field === 'url' ? [0, retryAfterMs] : [retryAfterMs, 0];
  if (await releaseWebSite(sql, page, siteMs)) await postponeWebPage(sql, page, waitedMs, ownMs);
}

/** Commits all that follows from one visit together: its document, its events, its links and its next turn. */
export async function settle({ sql, messages, ids }: Transaction, visited: Visited): Promise<void> {
  const { page, source, error, crawl, trace } = visited;
  const { result, timing } = crawl;
  if (!(await releaseWebSite(sql, page, error?.retryAfterMs ?? 0))) return;
  const correlationId = page.correlationId ?? ids.next();
  const raise: Raise = (eventType, occasion, payload) => {
    const id = ids.next();
    const { priority = 'normal' } = source;
    const head = { eventId: id, eventType, source: PLATFORM_SOURCE, occurredAt: timeOfId(id), priority };
    const event = { ...head, bizKey: `${page.id}:${occasion}`, correlationId };
    messages.push(encodeAccepted({ id, event, trace }, JSON.stringify(payload)));
  };
  const usual = standingOf(source, page.weight);
  // What a page leads to, and its own retry, are as pressing as it was.
  const onward = { ...usual, rank: page.rank, correlationId: page.correlationId, trace };

  let outcome: Outcome = error ? web.failedTask(error) : { status: 'unchanged', reason: 'not modified' };
  if (result && !error) {
    outcome = await store(sql, visited, result, raise);
    const note = await follow(sql, visited, result.page, onward);
    if (note) outcome.reason = [outcome.reason, note].filter(Boolean).join(' ');
  }
  if (page.url === web.webUrl(source.url)) {
    await noteWebSourceCheck(sql, source.name, error?.message);
    const url = error && source.fallbackUrl && web.webUrl(source.fallbackUrl);
    if (url && page.attempts === 0) {
      await addWebPages(sql, [{ url, role: 'fallback', depth: 0, listedAt: new Date().toISOString() }], onward);
    }
  }
  const next = web.nextVisit(source, page, error);
  await rescheduleWebPage(sql, page, {
    ...(next.attempts > 0 ? onward : usual),
    ...next,
    error: error?.message,
    validators: error ? undefined : result?.validators,
  });
  const { url, queuedAt } = page;
  const traceId = traceIdOf(trace) ?? correlationId;
  await logWebTasks(sql, [{ url, source: source.name, ...outcome, traceId, correlationId, queuedAt, ...timing }]);
}
