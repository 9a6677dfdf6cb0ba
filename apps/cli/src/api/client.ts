import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { isJsonObject, parseVerbatim, stringifyJson } from '#json';
import type { Page } from '#views';
import { CommandError } from '../errors.js';
import type { ApiOptions } from '../options.js';
import { locateGateway, type Gateway } from './locate.js';

export type Query = Record<string, string | number | boolean | undefined>;

export interface RequestOptions {
  query?: Query;
  /** A string is sent as it is, anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  /** How long the gateway may be silent; 0 for no limit. */
  timeoutMs?: number;
}

export type { Page };

export interface Problem {
  status: number;
  code: string;
  detail: string;
  [member: string]: unknown;
}

/** The gateway answered, and not with success. */
export class ApiError extends CommandError {
  constructor(
    readonly problem: Problem,
    readonly headers: IncomingHttpHeaders = {},
  ) {
    super(`${problem.code}: ${problem.detail}`);
  }
}

/** No answer came, so the request may or may not have taken effect. */
export class NoAnswerError extends CommandError {
  /** Nothing listens there, so it did not. */
  readonly wasRefused: boolean;

  constructor(url: string, cause: NodeJS.ErrnoException) {
    const advice = cause.code === 'ECONNREFUSED' ? ' Is "reach start" running there?' : '';
    super(`No answer from ${url}: ${cause.message || cause.code}.${advice}`, { cause });
    this.wasRefused = advice !== '';
  }
}

/** Longer than the 30 s that listing an MCP server's tools may take. */
const TIMEOUT_MS = 60_000;
const LARGEST_PAGE = 1000;

/** A path whose values are each one segment, as in path`/v1/events/${id}`. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  if (values.includes('')) throw new CommandError('An id cannot be empty.');
  return String.raw(parts, ...values.map(encodeURIComponent));
}

function parsed(text: string): unknown {
  try {
    return parseVerbatim(text);
  } catch {
    return undefined;
  }
}

/**
 * The gateway's API. Numbers that a double would change arrive as RawJson, which `stringifyJson` writes back exactly.
 * It is built on node:http, which loads faster than fetch and follows no redirect with the key.
 */
export class Client {
  constructor(readonly gateway: Gateway) {}

  get<Body>(at: string, query?: Query): Promise<Body> {
    return this.request<Body>('GET', at, { query }).then(({ body }) => body);
  }

  post<Body>(at: string, sent?: unknown): Promise<Body> {
    return this.request<Body>('POST', at, { body: sent }).then(({ body }) => body);
  }

  /** As many pages of a list as `limit` items need. */
  async list<Item>(at: string, { limit, cursor, ...query }: Query & { limit: number }): Promise<Page<Item>> {
    const items: Item[] = [];
    for (;;) {
      const page = await this.get<Page<Item>>(at, {
        ...query,
        cursor,
        limit: Math.min(LARGEST_PAGE, limit - items.length),
      });
      items.push(...page.items);
      if (!page.nextCursor || items.length >= limit) return { items, nextCursor: page.nextCursor };
      cursor = page.nextCursor;
    }
  }

  async request<Body>(
    method: string,
    at: string,
    options?: RequestOptions,
  ): Promise<{ status: number; headers: IncomingHttpHeaders; body: Body }> {
    const response = await this.open(method, at, options);
    const body = parsed(await this.textOf(response));
    if (body === undefined && response.statusCode !== 204) throw this.refusal(response, body);
    return { status: response.statusCode!, headers: response.headers, body: body as Body };
  }

  /** A successful response, unread, for streams. Any other is thrown as an ApiError. */
  async open(method: string, at: string, options: RequestOptions = {}): Promise<IncomingMessage> {
    const { query = {}, body, headers, timeoutMs = TIMEOUT_MS } = options;
    const { url, key } = this.gateway;
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
    const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'));
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const outgoing = request(url, {
        method,
        // Given apart from the URL, so that an id such as ".." stays a segment.
        path: new URL(url).pathname.replace(/\/$/, '') + at + (search.size > 0 ? `?${search}` : ''),
        headers: {
          authorization: `Bearer ${key}`,
          ...(body !== undefined && { 'content-type': 'application/json' }),
          ...headers,
        },
      });
      outgoing
        .setTimeout(timeoutMs, () => outgoing.destroy(new Error(`silent for ${timeoutMs} ms`)))
        .on('response', resolve)
        .on('error', (error) => reject(new NoAnswerError(url, error)))
        .end(body === undefined || typeof body === 'string' ? body : stringifyJson(body));
    });
    if (response.statusCode! < 300) return response;
    throw this.refusal(response, parsed(await this.textOf(response)));
  }

  private textOf(response: IncomingMessage): Promise<string> {
    return readText(response).catch((error: Error) => Promise.reject(new NoAnswerError(this.gateway.url, error)));
  }

  private refusal({ statusCode, headers }: IncomingMessage, body: unknown): ApiError {
    const status = statusCode!;
    if (isJsonObject(body) && typeof body.code === 'string' && typeof body.detail === 'string')
      return new ApiError({ ...body, status } as Problem, headers);
    const detail = `${this.gateway.url} answered ${status}, and not as a gateway does.`;
    return new ApiError({ status, code: 'UNEXPECTED_ANSWER', detail }, headers);
  }
}

export function connect(options: ApiOptions): Client {
  return new Client(locateGateway(options));
}
