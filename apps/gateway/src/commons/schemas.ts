import { ENTRY_KINDS, MODES } from '#commons';
import { array, object, TEXT, WHOLE } from '../http/schemas.js';

const BOOLEAN = { type: 'boolean' };
const KIND = { enum: ENTRY_KINDS };

export const ENTRY = object(
  {
    entryId: TEXT,
    at: WHOLE,
    kind: KIND,
    agent: TEXT,
    action: TEXT,
    target: TEXT,
    reason: TEXT,
    eventId: TEXT,
    related: array(TEXT),
    origin: { enum: ['platform', 'agent'] },
    detail: {},
  },
  ['entryId', 'at', 'kind', 'agent', 'action', 'eventId', 'origin'],
);

export const FAILURES = object(
  {
    failed: BOOLEAN,
    reasons: array(object({ reason: TEXT, count: WHOLE, lastAt: WHOLE, agents: array(TEXT) })),
    last: ENTRY,
    completedSince: BOOLEAN,
  },
  ['failed', 'reasons', 'completedSince'],
);

const LINK = object(
  {
    eventId: TEXT,
    eventType: TEXT,
    status: TEXT,
    depth: WHOLE,
    causeOf: TEXT,
    verified: BOOLEAN,
    entries: array(ENTRY),
  },
  ['eventId', 'depth', 'verified', 'entries'],
);
export const CHAIN = object({ links: array(LINK), truncated: BOOLEAN }, ['links', 'truncated']);

export const BUNDLE = object({ bundleId: TEXT, kind: KIND, from: WHOLE, to: WHOLE, count: WHOLE, bytes: WHOLE });

const NEEDS = array(object({ resource: TEXT, mode: { enum: MODES }, amount: WHOLE, capacity: WHOLE }));
const PARTY = { claimId: TEXT, agent: TEXT, eventId: TEXT, needs: NEEDS, chain: array(TEXT), owner: BOOLEAN };

export const CLAIM = object(
  { ...PARTY, state: { enum: ['held', 'deferred'] }, passes: WHOLE, token: WHOLE, askedAt: WHOLE, grantedAt: WHOLE },
  [...Object.keys(PARTY), 'state', 'passes', 'askedAt'],
);

export const VERDICT = object(
  {
    verdictId: TEXT,
    at: WHOLE,
    outcome: { enum: ['granted', 'deferred', 'refused'] },
    reason: { enum: ['held', 'chain', 'owner', 'earlier', 'overdue', 'free', 'deadlock'] },
    resource: TEXT,
    claim: object(PARTY),
    rival: object(PARTY),
  },
  ['verdictId', 'at', 'outcome', 'reason', 'resource', 'claim'],
);

export const CONFLICT = object({
  resource: TEXT,
  agent: TEXT,
  eventId: TEXT,
  state: TEXT,
  needs: NEEDS,
  chainLength: WHOLE,
  owner: BOOLEAN,
});
