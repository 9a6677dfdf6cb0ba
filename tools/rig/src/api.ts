import { hasEnded, type EventRecord } from '#events';
import { until } from './until.js';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each test knows the shape that it expects
export interface Response<Body = any> {
  status: number;
  headers: Headers;
  text: string;
  body: Body;
}

/** A client of the gateway, as a user would write one. */
export class Api {
  constructor(
    readonly url: string,
    readonly key: string,
  ) {}

  /** A string or bytes are sent as they are, anything else as JSON. */
  async request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}): Promise<Response> {
    const response = await fetch(this.url + path, {
      method,
      headers: {
        authorization: `Bearer ${this.key}`,
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: body === undefined || typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get('content-type')?.includes('json');
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: isJson && text ? JSON.parse(text) : undefined,
    };
  }

  get(path: string): Promise<Response> {
    return this.request('GET', path);
  }

  post(path: string, body?: unknown, headers?: Record<string, string>): Promise<Response> {
    return this.request('POST', path, body, headers);
  }

  /** Sends an event, with `test` as its default source, and returns its id. */
  async send(event: object): Promise<string> {
    const response = await this.post('/v1/events', { source: 'test', ...event });
    if (response.status !== 202) throw new Error(`The event was refused: ${response.text}`);
    return (response.body as { eventId: string }).eventId;
  }

  async sendAll(events: readonly object[]): Promise<string[]> {
    const response = await this.post(
      '/v1/events/batch',
      events.map((event) => ({ source: 'test', ...event })),
    );
    const ids = (response.body as { items?: { eventId?: string }[] }).items?.map(({ eventId }) => eventId);
    if (!ids?.every((id) => id !== undefined)) throw new Error(`Events were refused: ${response.text.slice(0, 1000)}`);
    return ids;
  }

  async record(eventId: string): Promise<EventRecord> {
    return (await this.get(`/v1/events/${encodeURIComponent(eventId)}`)).body as EventRecord;
  }

  /** The record, once it passes the test. */
  async recordWhen(eventId: string, test: (record: EventRecord) => unknown, limitMs?: number): Promise<EventRecord> {
    let last: EventRecord;
    const look = async (): Promise<EventRecord | undefined> =>
      test((last = await this.record(eventId))) ? last : undefined;
    return until(() => `${String(test)}; the record is ${JSON.stringify(last)}`, look, limitMs);
  }

  ended(eventId: string, limitMs?: number): Promise<EventRecord> {
    return this.recordWhen(eventId, ({ status, runs }) => runs && hasEnded(status), limitMs);
  }

  /** Sends an event and returns its record once it has ended. */
  async run(event: object): Promise<EventRecord> {
    return this.ended(await this.send(event));
  }

  /** Every page of a list. */
  async list<Item = EventRecord>(path: string): Promise<Item[]> {
    const items: Item[] = [];
    for (let cursor: string | null = ''; cursor !== null;) {
      const response = await this.get(`${path}${path.includes('?') ? '&' : '?'}limit=1000&cursor=${cursor}`);
      if (response.status !== 200) throw new Error(`${path} answered ${response.text}`);
      const page = response.body as { items: Item[]; nextCursor: string | null };
      items.push(...page.items);
      cursor = page.nextCursor;
    }
    return items;
  }
}
