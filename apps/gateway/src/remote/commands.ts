import { Ajv, type ErrorObject } from 'ajv';
import { didYouMean } from '#config';
import type { ReachError } from '#events';
import { isJsonObject, isLargerThan, stringifyJson, type JsonObject } from '#json';
import { fromWire, MAX_COMMAND_BYTES, type Ask, type Ending } from '#runtime';
import { invalid, Problem } from '../http/problem.js';
import { ACTIONS, ASKS, BODIES, LEASE_REQUEST, type Exactly } from './schemas.js';

export type Idle = { op: 'idle'; heard: number; scope?: undefined };

/** An executor's request about one lease, checked and in the form that the host takes. */
export type Command =
  | { action: 'heartbeat'; waitMs: number }
  /** In a batch, asks may overlap: each waits for its turn, and one that must be waited for is answered `pending`. */
  | { action: 'ask'; seq: number; ask: Ask | Idle; batched: boolean }
  | { action: 'report'; seq?: number; ending: Ending }
  | { action: 'release' }
  /** Gives the task again, for a lease request that was repeated. */
  | { action: 'task' };

export interface LeaseRequest {
  max: number;
  waitMs: number;
  requestId?: string;
  tools?: string[];
}

const DEFAULTS: Record<string, object> = {
  call: { args: {} },
  spawn: { payload: {} },
  delegate: { payload: {} },
  directory: { value: {} },
  definitions: { format: 'openai' },
};
/** Elsewhere, null is how most languages leave a field out. */
const NULL_IS_A_VALUE = new Set(['value', 'output', 'chunk']);
const ajv = new Ajv({ allowUnionTypes: true, meta: false, validateSchema: false });

export function readLeaseRequest(body: unknown): LeaseRequest {
  return { max: 1, waitMs: 20_000, ...checked(LEASE_REQUEST, fieldsIn(body)) };
}

export function readCommand(action: unknown, body: unknown, batched: boolean): Command {
  const fields = fieldsIn(body);
  switch (action) {
    case 'heartbeat':
      return { action, waitMs: 0, ...checked(BODIES.heartbeat, fields) };
    case 'release':
      return { action, ...checked(BODIES.release, fields) };
    case 'ask': {
      const schema = ASKS.get(fields.op as string);
      if (!schema) throw invalid('op', `must be one of ${[...ASKS.keys()].join(', ')}.`);
      const { seq, ...ask } = checked(schema, fields);
      return sized({
        action,
        batched,
        seq: seq as number,
        ask: fromWire<Ask>({ ...DEFAULTS[ask.op as string], ...ask }),
      });
    }
    case 'report': {
      if (isJsonObject(fields.error)) fields.error = fieldsIn(fields.error);
      checked(BODIES.report, fields);
      const ending: Ending = {
        kind: 'returned',
        success: fields.success as boolean,
        output: fields.output === undefined ? undefined : stringifyJson(fields.output),
        error: fields.error as ReachError | string | undefined,
        retryable: fields.retryable as boolean | undefined,
        changes: fields.resourceChanges === undefined ? undefined : JSON.parse(stringifyJson(fields.resourceChanges)),
      };
      return sized({ action, seq: fields.seq as number | undefined, ending });
    }
    default:
      throw invalid('action', `must be one of ${ACTIONS.join(', ')}.`);
  }
}

function fieldsIn(body: unknown): JsonObject {
  if (!isJsonObject(body)) throw invalid('body', 'must be a JSON object.');
  return Object.fromEntries(
    Object.entries(body).filter(([name, value]) => value !== null || NULL_IS_A_VALUE.has(name)),
  );
}

function checked(schema: Exactly, fields: JsonObject): JsonObject {
  const validate = ajv.compile(schema);
  if (!validate(fields)) throw explain(validate.errors![0]!, schema);
  return fields;
}

function explain({ keyword, params, instancePath, message }: ErrorObject, { properties }: Exactly): Problem {
  const path = instancePath.split('/').slice(1);
  if (keyword === 'required') return invalid([...path, params.missingProperty].join('.'), 'is required.');
  if (keyword !== 'additionalProperties') return invalid(path.join('.'), `${message}.`);
  const unknown = (params.additionalProperty as string).slice(0, 64);
  return invalid(unknown, `is not a field of this request${didYouMean(unknown, Object.keys(properties))}`);
}

/** A command may have to cross the bus, so its size is bounded here. */
function sized(command: Command & { action: 'ask' | 'report' }): Command {
  const parts = Object.values(command.action === 'ask' ? command.ask : command.ending) as unknown[];
  const text = parts.map((part) => (typeof part === 'string' ? part : stringifyJson(part))).join('');
  if (isLargerThan(text, MAX_COMMAND_BYTES))
    throw new Problem(413, 'TOO_LARGE', `The ${command.action} is over ${MAX_COMMAND_BYTES} bytes.`);
  return command;
}
