import { FieldRuleConfig, shapeSchema } from '#config';
import { stringifyJson } from '#json';
import type { FieldRule } from '#web';
import { invalid } from '../failure.js';
import { compileCheck } from '../schema.js';

export interface FetchArguments {
  action?: 'fetch';
  url: string;
  fields?: FieldRule[];
  profile?: string;
}

export type LibraryArguments =
  | { action: 'search'; source?: string; query?: string; maxAgeSec?: number; limit?: number }
  | { action: 'read'; documentId: string }
  | { action: 'collect'; source: string }
  | { action: 'rate'; documentId: string; rating: number };

const NEEDED = {
  fetch: ['url'],
  search: [],
  read: ['documentId'],
  collect: ['source'],
  rate: ['documentId', 'rating'],
};

/** Flat, as several model APIs refuse a schema that is a choice at its top. */
export const WEB_SCHEMA = {
  type: 'object',
  additionalProperties: false,
  properties: {
    action: {
      enum: Object.keys(NEEDED),
      description:
        'fetch (the default) reads a url now. search lists stored documents, latest first. read gives one of them, ' +
        'and rate judges one. collect has a source visited soon; what is new arrives as DOC_UPDATED events.',
    },
    url: { type: 'string', description: 'The http(s) page, feed or file to fetch.' },
    fields: {
      type: 'array',
      maxItems: 100,
      items: shapeSchema(FieldRuleConfig),
      description: 'Values to pick out of the page, by CSS or XPath selectors.',
    },
    profile: { type: 'string', description: "The name of one of the tool's header profiles." },
    source: { type: 'string', minLength: 1, maxLength: 64 },
    query: { type: 'string', maxLength: 200, description: 'Text in the title, URL or opening of a stored document.' },
    maxAgeSec: { type: 'integer', minimum: 1, maximum: 1e9 },
    limit: { type: 'integer', minimum: 1, maximum: 100 },
    documentId: { type: 'string', pattern: '^[\\w.-]{1,64}$' },
    rating: { type: 'integer', minimum: 1, maximum: 5, description: '1 is useless, and 5 excellent.' },
  },
};

const check = compileCheck(WEB_SCHEMA);

export function argumentsOf(payload: unknown): FetchArguments | LibraryArguments {
  check(payload);
  const args = JSON.parse(stringifyJson(payload)) as FetchArguments | LibraryArguments;
  const missing = NEEDED[args.action ?? 'fetch'].find((name) => !(name in args));
  if (missing) throw invalid(missing, `${missing} is missing.`);
  return args;
}

export const isFetch = (args: FetchArguments | LibraryArguments): args is FetchArguments =>
  (args.action ?? 'fetch') === 'fetch';
