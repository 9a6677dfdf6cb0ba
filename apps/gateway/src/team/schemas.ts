import { MESSAGE_COUNTS } from '#team';
import { array, object, TEXT, WHOLE } from '../http/schemas.js';

const NUMBER = { type: 'number' };
const MEAN = { type: ['number', 'null'] };
const NAMES = array(TEXT);
const always = (properties: Record<string, object>, optional: Record<string, object> = {}): object =>
  object({ ...properties, ...optional }, Object.keys(properties));

const TRACK_RECORD = always({
  recentTasks: NUMBER,
  successRate: MEAN,
  latencyMs: MEAN,
  costUsd: MEAN,
  rating: MEAN,
  ratings: NUMBER,
  standing: { enum: ['newcomer', 'established', 'failing'] },
});

export const CARD = always(
  {
    agent: TEXT,
    capabilities: NAMES,
    ownedResources: NAMES,
    preferredTasks: NAMES,
    tools: NAMES,
    status: { enum: ['up', 'absent', 'paused'] },
    concurrency: WHOLE,
    load: WHOLE,
    room: WHOLE,
    freeResources: NAMES,
    record: { type: 'object', additionalProperties: TRACK_RECORD },
    issuedAt: WHOLE,
    expiresAt: WHOLE,
    signature: TEXT,
  },
  { role: TEXT },
);

export const CARD_KEY = always({ algorithm: { const: 'Ed25519' }, publicKey: TEXT });

const FACTORS = always({ match: NUMBER, load: NUMBER, success: NUMBER, resources: NUMBER });

const BID = always(
  {
    agent: TEXT,
    answer: { enum: ['accepted', 'declined', 'silent'] },
    willingness: NUMBER,
    factors: FACTORS,
    capacity: WHOLE,
  },
  { reason: TEXT },
);

export const NEGOTIATION = always(
  {
    eventId: TEXT,
    eventType: TEXT,
    run: WHOLE,
    offer: WHOLE,
    capabilities: NAMES,
    round: TEXT,
    tasks: WHOLE,
    acceptedAt: WHOLE,
    startedAt: WHOLE,
    decidedAt: WHOLE,
    bids: array(BID),
  },
  {
    resources: NAMES,
    expectedMs: WHOLE,
    award: always({ agent: TEXT, why: { enum: ['best', 'newcomer', 'trial'] } }),
    outcome: always({ status: TEXT, runMs: WHOLE }),
  },
);

export const SUMMARY = always({ weights: FACTORS, ...Object.fromEntries(MESSAGE_COUNTS.map((name) => [name, WHOLE])) });
