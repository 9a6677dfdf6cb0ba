import { array, object, TEXT, WHOLE } from '../http/schemas.js';

const NUMBER = { type: 'number' };
const OR_NULL = (type: string): object => ({ type: [type, 'null'] });

export const SOURCE = object(
  {
    name: TEXT,
    url: TEXT,
    health: { enum: ['unchecked', 'healthy', 'failing'] },
    weight: NUMBER,
    pausedBy: OR_NULL('string'),
    checkedAt: OR_NULL('integer'),
    failures: WHOLE,
    error: OR_NULL('string'),
    duePages: WHOLE,
  },
  ['name', 'url', 'health'],
);

export const DOCUMENT = object(
  {
    documentId: TEXT,
    source: TEXT,
    url: TEXT,
    version: WHOLE,
    title: OR_NULL('string'),
    publishedAt: OR_NULL('string'),
    summary: TEXT,
    changedAt: WHOLE,
    refreshedAt: WHOLE,
    rating: OR_NULL('integer'),
    text: TEXT,
    markdown: TEXT,
    fields: object({}),
    prices: array(TEXT),
    versions: array(object({ version: WHOLE, at: WHOLE, archived: { type: 'boolean' } })),
  },
  ['documentId', 'source', 'url', 'version'],
);

export const CANDIDATE = object(
  {
    id: TEXT,
    url: TEXT,
    seed: TEXT,
    foundOn: TEXT,
    foundAt: WHOLE,
    referrers: array(TEXT),
    score: NUMBER,
    terms: array(object({ name: TEXT, value: NUMBER, weight: NUMBER })),
    status: TEXT,
    decidedBy: OR_NULL('string'),
  },
  ['id', 'url', 'seed', 'score', 'terms', 'status'],
);

export const REVIEW = object(
  {
    id: TEXT,
    source: OR_NULL('string'),
    url: TEXT,
    at: WHOLE,
    missing: array(TEXT),
    notes: array(TEXT),
    snapshot: object({ contentType: TEXT, encoding: { enum: ['text', 'base64'] }, body: TEXT }),
  },
  ['id', 'url', 'missing'],
);

export const TASK = object(
  {
    url: TEXT,
    source: TEXT,
    status: TEXT,
    httpStatus: WHOLE,
    code: TEXT,
    reason: TEXT,
    waitedMs: WHOLE,
    traceId: TEXT,
    correlationId: TEXT,
    queuedAt: WHOLE,
    requestStartedAt: WHOLE,
    requestEndedAt: WHOLE,
    parsedAt: WHOLE,
  },
  ['url', 'status', 'traceId', 'queuedAt'],
);

const TOTALS = {
  tasks: WHOLE,
  failed: WHOLE,
  refused: WHOLE,
  changed: WHOLE,
  manualFeedback: WHOLE,
  failureRate: NUMBER,
  medianMs: OR_NULL('integer'),
  commonestFailure: OR_NULL('string'),
};

export const DOMAIN = object({ domain: TEXT, ...TOTALS });

export const SUMMARY = object({
  since: WHOLE,
  until: WHOLE,
  ...TOTALS,
  candidatesFound: WHOLE,
  candidatesPromoted: WHOLE,
  openReviews: WHOLE,
  sources: array(object({ source: OR_NULL('string'), ...TOTALS })),
  worstDomains: array(DOMAIN),
});
