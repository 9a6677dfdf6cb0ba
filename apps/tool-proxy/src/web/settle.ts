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
  refreshWebDocument,
  releaseWebSite,
  rescheduleWebPage,
  storedFingerprint,
  type DuePage,
  type Standing,
} from '#ledger';
import type { Sql } from '#state';
import * as web from '#web';

interface Transaction {
  sql: Sql;
  messages: Outgoing[];
  ids: IdMaker;
}

interface Visited {
  page: DuePage;
  source: SourceConfig;
  discovery: DiscoveryConfig;
  crawl: web.Crawl;
  error?: ReachError;
}

type Outcome = Pick<web.Task, 'status' | 'code' | 'reason'>;
type Raise = (eventType: string, occasion: string | number, payload: object) => void;

const RANKS = { low: 0, normal: 2, high: 4 };
/** An event carries a document's fields only while they are small. */
const MAX_FIELDS_LENGTH = 16_384;

export const standingOf = (source: SourceConfig, weight: number): Standing => ({
  source: source.name,
  rank: RANKS[source.priority ?? 'normal'],
  slackMs: web.slackMs(source, weight),
});

async function store(sql: Sql, page: DuePage, result: web.Result, raise: Raise): Promise<Outcome> {
  const { id, source, url } = page;
  const { status, missing, fields } = result.page;
  if (status === 'manual_feedback') {
    const { isNew } = await openWebReview(sql, source, url, result);
    if (isNew) raise('DOC_NEEDS_REVIEW', page.dueAt, { reviewId: id, source, url, missing });
    return { status, code: 'MANUAL_FEEDBACK', reason: `Found no ${missing.join(', ')}.` };
  }
  await closeWebReview(sql, id);
  const fingerprint = web.fingerprintOf(result.page);
  const change = web.changeBetween(await storedFingerprint(sql, id), fingerprint);
  if (change === 'similar') await refreshWebDocument(sql, id);
  if (change !== 'different') return { status: 'unchanged', reason: change };
  const { documentId, version, title, publishedAt, summary } = await addWebVersion(sql, page, result.page, fingerprint);
  const small = JSON.stringify(fields).length <= MAX_FIELDS_LENGTH ? fields : undefined;
  raise('DOC_UPDATED', version, { documentId, source, url, version, title, publishedAt, summary, fields: small });
  return { status: 'changed' };
}

async function follow(sql: Sql, { page, source, discovery }: Visited, read: web.Page, onward: Standing): Promise<void> {
  const { targets, candidates } = web.linksFrom(source, page, read);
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
}

/** A page whose turn has not come. Its whole site waits, unless only this URL has to. */
export async function postpone(sql: Sql, page: DuePage, source: SourceConfig, error: ReachError): Promise<void> {
  const { field, retryAfterMs: inMs = 0 } = error;
  const { rank, attempts, correlationId } = page;
  const isHeld = await releaseWebSite(sql, page, field === 'url' ? 0 : inMs);
  if (isHeld && field === 'url')
    await rescheduleWebPage(sql, page, { ...standingOf(source, page.weight), rank, attempts, correlationId, inMs });
}

/** Commits all that follows from one visit together: its document, its events, its links and its next turn. */
export async function settle({ sql, messages, ids }: Transaction, visited: Visited): Promise<void> {
  const { page, source, error, crawl } = visited;
  const { result, timing } = crawl;
  if (!(await releaseWebSite(sql, page, error?.retryAfterMs ?? 0))) return;
  const traceId = page.correlationId ?? ids.next();
  const raise: Raise = (eventType, occasion, payload) => {
    const id = ids.next();
    const { priority = 'normal' } = source;
    const head = { eventId: id, eventType, source: PLATFORM_SOURCE, occurredAt: timeOfId(id), priority };
    const event = { ...head, bizKey: `${page.id}:${occasion}`, correlationId: traceId };
    messages.push(encodeAccepted({ id, event }, JSON.stringify(payload)));
  };
  const usual = standingOf(source, page.weight);
  // What a page leads to, and its own retry, are as pressing as it was.
  const onward = { ...usual, rank: page.rank, correlationId: page.correlationId };

  let outcome: Outcome = error ? web.failedTask(error) : { status: 'unchanged', reason: 'not modified' };
  if (result && !error) {
    outcome = web.isDocument(source, page.role, result.page) ? await store(sql, page, result, raise) : { status: 'ok' };
    await follow(sql, visited, result.page, onward);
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
    validators: error ? undefined : result?.validators,
  });
  await logWebTasks(sql, [
    { url: page.url, source: source.name, ...outcome, traceId, queuedAt: page.dueAt, ...timing },
  ]);
}
