import { PRIORITIES } from './event.js';

const name = (description: string): object => ({ type: 'string', minLength: 1, maxLength: 256, description });
const key = (description: string): object => ({
  type: ['string', 'integer', 'null'],
  minLength: 1,
  maxLength: 1024,
  description,
});
const time = (description: string): object => ({
  type: ['number', 'string', 'null'],
  minimum: 0,
  maximum: 253402300799999,
  description: `${description} Epoch milliseconds, or ISO 8601 with a zone.`,
});

/** What a sender posts. The validator and the OpenAPI document both come from it. */
export const EVENT_SCHEMA = {
  type: 'object',
  required: ['eventType', 'source'],
  additionalProperties: false,
  properties: {
    eventId: { ...key('Generated unless given. Without a bizKey, repeats of it are duplicates.'), maxLength: 256 },
    eventType: name('What happened.'),
    source: name('Where it comes from.'),
    payload: { type: ['object', 'null'], description: 'Any JSON object; it is kept as sent.' },
    occurredAt: time('Default now.'),
    priority: { enum: [...PRIORITIES, null], description: 'Default normal.' },
    correlationId: key('Inherited by every event and call that follows from this one.'),
    bizKey: key('The business identity that duplicates share.'),
    orderKey: key('Events that share it reach an agent one at a time, in the order accepted.'),
    deliverAt: time('No agent sees the event before this.'),
  },
} as const;
