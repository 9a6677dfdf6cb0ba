import { Agent, request, type Dispatcher } from 'undici';
import { linesOf, parseVerbatim, stringifyJson, type JsonText } from '#json';
import { MAX_BATCH_ITEMS } from '#runtime';
import { Batcher, deferred, messageOf, type Deferred } from '#support';

export interface Answered {
  /** 0 if no answer came. */
  status: number;
  body: { code?: string; detail?: string } & Record<string, unknown>;
}

/** A gateway holds a request for 25 seconds at most. */
const SILENCE_MS = 40_000;
/** In characters, each of which may take three bytes of the gateway's limit. */
const MAX_BATCH_LENGTH = 2 ** 20;

type Item = [text: JsonText, answer: Deferred<Answered>];

const unanswered = (error: unknown): Answered => ({ status: 0, body: { detail: messageOf(error) } });

export const isTemporary = ({ status }: Answered): boolean =>
  status === 0 || status === 408 || status === 429 || status >= 500;

/** One agent's endpoints. Nothing here rejects or retries. */
export class Gateway {
  private readonly base: string;
  private readonly dispatcher = new Agent({ headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS });
  private readonly items = new Batcher<Item>(async (items) => this.sendAll(items), { maxItems: MAX_BATCH_ITEMS });

  constructor(
    url: string,
    private readonly apiKey: string,
    agent: string,
  ) {
    this.base = `${url.replace(/\/+$/, '')}/v1/agents/${encodeURIComponent(agent)}/leases`;
  }

  lease(body: object, signal?: AbortSignal): Promise<Answered> {
    return this.post('', JSON.stringify(body), signal).then(read).catch(unanswered);
  }

  /** The items of one turn share a request, and each is answered as soon as it can be. */
  send(item: object): Promise<Answered> {
    const answer = deferred<Answered>();
    void this.items.add([stringifyJson(item), answer]);
    return answer.promise;
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private sendAll(items: Item[]): void {
    let batch: Item[] = [];
    let length = 0;
    for (const item of items) {
      if ((length += item[0].length) > MAX_BATCH_LENGTH && batch.length > 0) {
        void this.sendBatch(batch);
        [batch, length] = [[], item[0].length];
      }
      batch.push(item);
    }
    void this.sendBatch(batch);
  }

  private async sendBatch(items: Item[]): Promise<void> {
    let rest = unanswered('The answer was cut short.');
    try {
      const response = await this.post('/batch', `[${items.map(([text]) => text).join(',')}]`);
      if (response.statusCode !== 200) rest = await read(response);
      else {
        for await (const line of linesOf(response.body)) {
          const answered = parseVerbatim(line) as Answered & { index: number };
          items[answered.index]![1].resolve(answered);
        }
      }
    } catch (error) {
      rest = unanswered(error);
    }
    for (const [, answer] of items) answer.resolve(rest);
  }

  private post(path: string, body: string, signal?: AbortSignal): Promise<Dispatcher.ResponseData> {
    const headers = { authorization: `Bearer ${this.apiKey}`, 'content-type': 'application/json' };
    return request(this.base + path, { method: 'POST', headers, body, signal, dispatcher: this.dispatcher });
  }
}

async function read({ statusCode: status, headers, body }: Dispatcher.ResponseData): Promise<Answered> {
  const text = await body.text();
  if (String(headers['content-type']).includes('json'))
    return { status, body: parseVerbatim(text) as Answered['body'] };
  return {
    status: status < 400 ? 502 : status,
    body: { detail: `Something other than a gateway answered ${status}.` },
  };
}
