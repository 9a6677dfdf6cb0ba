import { SUBJECTS } from '#commons';
import { MAX_BATCH_ITEMS, MAX_TASKS_PER_LEASE_REQUEST } from '#runtime';
import { array, object, ref, TEXT, WHOLE } from '../http/schemas.js';

export const MAX_POLL_MS = 25_000;

const ANY = {};
const NUMBER = { type: 'number' };
const BOOLEAN = { type: 'boolean' };
const NAME = { type: 'string', maxLength: 1024 };
const whole = (minimum: number, maximum: number): object => ({ type: 'integer', minimum, maximum });
const SEQ = whole(1, 2 ** 31);
const NAMES = { ...array(NAME), maxItems: 1000 };

export interface Exactly {
  required: string[];
  properties: Record<string, object>;
}

function exactly(required: Exactly['properties'], optional: Exactly['properties'] = {}): Exactly {
  const schema = object({ ...required, ...optional }, Object.keys(required));
  return { ...schema, additionalProperties: false } as object as Exactly;
}

type Fields = [required: Exactly['properties'], optional?: Exactly['properties']];

const OPS: Record<string, Fields> = {
  call: [{ toolId: NAME }, { args: ANY, key: NAME, detach: BOOLEAN }],
  definitions: [{}, { format: NAME, toolIds: NAMES }],
  step: [{ name: NAME }],
  'step-done': [{ key: NAME }, { value: ANY }],
  'step-failed': [{ key: NAME, message: TEXT }],
  emit: [{ event: ANY }],
  spawn: [{ agent: NAME }, { payload: ANY, budget: { type: 'object' } }],
  delegate: [{ need: { type: 'object' } }, { payload: ANY, budget: { type: 'object' } }],
  directory: [{}, { value: { type: 'object' } }],
  rate: [{ value: { type: 'object' } }],
  wait: [{ match: ANY }, { timeoutMs: NUMBER }],
  sleep: [{ ms: NUMBER }],
  iterate: [{}],
  'session-get': [{ name: NAME }],
  'session-set': [{ name: NAME }, { value: ANY }],
  consult: [{ about: { enum: SUBJECTS }, input: ANY }],
  record: [{ input: ANY }],
  claim: [{ input: ANY }],
  release: [{ token: WHOLE }],
  stream: [{ chunk: ANY }],
  idle: [{ heard: WHOLE }],
};

export const ASKS = new Map(
  Object.entries(OPS).map(([op, [required, optional]]) => [
    op,
    exactly({ seq: SEQ, op: { const: op }, ...required }, { ...optional, scope: NAME }),
  ]),
);

const ERROR = {
  type: ['string', 'object'],
  required: ['code', 'message'],
  properties: {
    code: { ...NAME, minLength: 1 },
    message: TEXT,
    retryable: BOOLEAN,
    ...Object.fromEntries(['stage', 'toolId', 'field', 'layer', 'budget'].map((name) => [name, NAME])),
    ...Object.fromEntries(['status', 'retryAfterMs', 'limit', 'used'].map((name) => [name, NUMBER])),
  },
};

export const LEASE_REQUEST = exactly(
  {},
  { max: whole(0, MAX_TASKS_PER_LEASE_REQUEST), waitMs: whole(0, MAX_POLL_MS), requestId: NAME, tools: NAMES },
);

export const BODIES = {
  heartbeat: exactly({}, { waitMs: whole(0, 2 ** 31) }),
  report: exactly(
    { success: BOOLEAN },
    { output: ANY, error: ERROR, retryable: BOOLEAN, resourceChanges: array(ANY), seq: SEQ },
  ),
  release: exactly({}),
};

export const ACTIONS = ['heartbeat', 'ask', 'report', 'release'] as const;

export const BATCH = {
  ...array(object({ lease: TEXT, action: { enum: ACTIONS } }, ['lease', 'action'])),
  maxItems: MAX_BATCH_ITEMS,
};

export const TASKS = object(
  {
    tasks: array(
      object(
        {
          lease: TEXT,
          leaseMs: WHOLE,
          event: ref('Event'),
          attempt: WHOLE,
          previous: object({}),
          maxIterations: WHOLE,
          need: object({ capabilities: NAMES, resources: NAMES, expectedMs: WHOLE }, ['capabilities']),
        },
        ['lease', 'leaseMs', 'event', 'attempt', 'previous'],
      ),
    ),
  },
  ['tasks'],
);

export const ANSWER = object({
  value: ANY,
  run: TEXT,
  error: object({ code: TEXT, message: TEXT, retryable: BOOLEAN }),
});
