import type { Install } from '#dev/rig';
import { sleep } from '#support';

const GIVE_UP_MS = 180_000;
const RETRY_MS = 200;

export interface Reply<Body> {
  status: number;
  body: Body;
}

interface Receipt {
  eventId?: string;
  error?: { status: number };
  items?: Receipt[];
}

const isTemporary = (status: number): boolean => status >= 500 || status === 429;

/** Uses the public API as a patient client behind a load balancer would: gateways in turn, until one answers. */
export class Client {
  private turn = 0;

  constructor(private readonly install: Install) {}

  async request<Body>(method: string, path: string, body?: unknown, limitMs = 8000): Promise<Reply<Body>> {
    let trouble: unknown;
    for (const endsAt = Date.now() + GIVE_UP_MS; Date.now() < endsAt; await sleep(RETRY_MS)) {
      const gateways = this.install.live('gateway');
      try {
        const response = await fetch(gateways[this.turn++ % gateways.length]!.url + path, {
          method,
          headers: {
            authorization: `Bearer ${this.install.api.key}`,
            ...(body !== undefined && { 'content-type': 'application/json' }),
          },
          body: body === undefined ? undefined : JSON.stringify(body),
          signal: AbortSignal.timeout(limitMs),
        });
        const text = await response.text();
        const { status } = response;
        if (!isTemporary(status)) return { status, body: JSON.parse(text) as Body };
        trouble = text;
      } catch (error) {
        trouble = error;
      }
    }
    throw new Error(`No gateway served ${method} ${path} in ${GIVE_UP_MS} ms: ${String(trouble)}`);
  }

  /** Each page of a list. `path` has a query. */
  async *pages<Item>(path: string): AsyncGenerator<Item[]> {
    for (let cursor: string | null = ''; cursor !== null;) {
      const url: string = `${path}&limit=1000${cursor && `&cursor=${cursor}`}`;
      const { status, body } = await this.request<{ items: Item[]; nextCursor: string | null }>('GET', url);
      if (status !== 200) throw new Error(`${url} answered ${JSON.stringify(body)}`);
      yield body.items;
      cursor = body.nextCursor;
    }
  }

  /** Resolves to the events' ids once all are acknowledged. Part of a batch may have to be sent again. */
  async send(events: readonly object[]): Promise<string[]> {
    const { body } = await (events.length === 1
      ? this.request<Receipt>('POST', '/v1/events', events[0])
      : this.request<Receipt>('POST', '/v1/events/batch', events));
    const items = body.items ?? [body];
    const refused = items.find(({ eventId, error }) => !eventId && !(error && isTemporary(error.status)));
    if (refused) throw new Error(`A valid event was refused: ${JSON.stringify(refused)}`);
    const again = events.filter((_event, index) => items[index]!.error);
    const later = again.length > 0 ? await sleep(RETRY_MS).then(() => this.send(again)) : [];
    return items.map(({ eventId }) => eventId ?? later.shift()!);
  }
}
