import { EVENT_SCHEMA, STATUSES } from '#events';

export const TEXT = { type: 'string' };
export const WHOLE = { type: 'integer' };

export const object = (properties: Record<string, object>, required: string[] = []): object => ({
  type: 'object',
  required,
  properties,
});
export const array = (items: object): object => ({ type: 'array', items });
export const ref = (name: keyof typeof SCHEMAS): object => ({ $ref: `#/components/schemas/${name}` });
export const listOf = (item: object): object =>
  object({ items: array(item), nextCursor: { type: ['string', 'null'] } }, ['items', 'nextCursor']);

const ERROR = object(
  {
    code: TEXT,
    message: TEXT,
    retryable: { type: 'boolean' },
    stage: TEXT,
    toolId: TEXT,
    field: TEXT,
    layer: TEXT,
    budget: TEXT,
    limit: { type: 'number' },
    used: { type: 'number' },
  },
  ['code', 'message', 'retryable'],
);

/** The shapes of answers. Those of requests come from the classes that validate them. */
export const SCHEMAS = {
  Event: EVENT_SCHEMA,
  Accepted: object({ eventId: TEXT }, ['eventId']),
  Problem: object({ type: TEXT, title: TEXT, status: WHOLE, code: TEXT, detail: TEXT, field: TEXT }, [
    'status',
    'code',
    'detail',
  ]),
  Record: object(
    {
      ...EVENT_SCHEMA.properties,
      status: { enum: STATUSES },
      acceptedAt: WHOLE,
      routeId: TEXT,
      duplicateOf: TEXT,
      parentId: TEXT,
      replays: WHOLE,
      error: ERROR,
      waitingOn: object({ reason: TEXT, target: TEXT, since: WHOLE, until: WHOLE }, ['reason', 'since']),
      used: object({ runMs: WHOLE, toolCalls: WHOLE, tokens: WHOLE, costUsd: { type: 'number' } }),
      runs: array(
        object(
          {
            agent: TEXT,
            routeId: TEXT,
            status: TEXT,
            attempts: WHOLE,
            output: {},
            error: ERROR,
            capabilities: array(TEXT),
            resourceChanges: array(object({ resource: TEXT, change: TEXT })),
          },
          ['agent', 'status', 'attempts'],
        ),
      ),
      timeline: array(
        object(
          {
            kind: TEXT,
            name: TEXT,
            agent: TEXT,
            attempt: WHOLE,
            startedAt: WHOLE,
            endedAt: { type: ['integer', 'null'] },
            status: TEXT,
            args: {},
            eventId: TEXT,
            error: ERROR,
          },
          ['kind', 'name', 'startedAt', 'endedAt'],
        ),
      ),
    },
    ['eventId', 'status', 'acceptedAt', 'runs', 'timeline'],
  ),
  Replay: object(
    { replayId: TEXT, action: TEXT, status: { enum: ['running', 'done', 'cancelled'] }, total: WHOLE, done: WHOLE },
    ['replayId', 'status', 'total', 'done'],
  ),
  Confirmation: object(
    {
      id: TEXT,
      eventId: TEXT,
      correlationId: TEXT,
      agent: TEXT,
      toolId: TEXT,
      args: {},
      status: TEXT,
      detached: { type: 'boolean' },
      requestedAt: WHOLE,
      expiresAt: WHOLE,
      decidedAt: WHOLE,
      decidedBy: TEXT,
      reason: TEXT,
      result: {},
    },
    ['id', 'eventId', 'agent', 'toolId', 'args', 'status', 'expiresAt'],
  ),
};
