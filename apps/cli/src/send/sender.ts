import { setTimeout as sleep } from 'node:timers/promises';
import type { JsonText } from '#json';
import { ApiError, NoAnswerError, type Client, type Problem } from '../api/client.js';
import type { Refusal } from './input.js';

export type Receipt = { eventId: string } | { error: Refusal };
type Answer = { eventId: string } | { error: Problem };

const BATCH_EVENTS = 2000;
const isBusy = ({ status }: Problem): boolean => status === 429 || status === 502 || status === 503 || status === 504;

/** Either form of the header; a second without one. */
function retryAfterMs(header = ''): number {
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? 1000 : Math.max(100, ms);
}

/** Posts events one batch at a time, which keeps their order. Each must carry an identity, since it may be sent twice. */
export class Sender {
  private batchEvents = BATCH_EVENTS;
  private stalledAt: number | undefined;
  /** Until then, silence more likely means a wrong address than a restart. */
  private hasMetGateway = false;
  /** A request failed in a way that leaves open whether its events were stored. */
  mayHaveStored = false;

  constructor(
    private readonly client: Client,
    private readonly retryForMs: number,
    private readonly onRetry: (cause: string) => void,
  ) {}

  /** Throws once the gateway refuses the request itself, or has taken nothing for `retryForMs`. */
  async send<Item extends { text: JsonText }>(
    items: readonly Item[],
    settle: (item: Item, receipt: Receipt) => void,
  ): Promise<void> {
    for (let left = items; left.length > 0;) {
      const batch = left.slice(0, this.batchEvents);
      const answers = await this.post(batch.map(({ text }) => text));
      if (!answers) continue;
      let busy: Problem | undefined;
      const again = batch.filter((item, at) => {
        const answer = answers[at]!;
        if ('error' in answer && isBusy(answer.error)) return (busy = answer.error);
        this.stalledAt = undefined;
        settle(item, answer);
        return false;
      });
      left = [...again, ...left.slice(batch.length)];
      if (busy) await this.pauseAfter(new ApiError(busy));
    }
  }

  /** Undefined where the batch is to be made up and posted again. */
  private async post(texts: JsonText[]): Promise<Answer[] | undefined> {
    try {
      const { body } = await this.client.request<{ items: Answer[] }>('POST', '/v1/events/batch', {
        body: texts.join('\n'),
        headers: { 'content-type': 'application/x-ndjson' },
      });
      this.hasMetGateway = true;
      return body.items;
    } catch (error) {
      this.mayHaveStored ||= error instanceof NoAnswerError && !error.wasRefused;
      if (!(error instanceof ApiError || (error instanceof NoAnswerError && this.hasMetGateway))) throw error;
      this.hasMetGateway = true;
      if (error instanceof ApiError && error.problem.status === 413) {
        // This gateway's limits are lower than the defaults.
        if (texts.length === 1) return [{ error: error.problem }];
        this.batchEvents = Math.ceil(texts.length / 2);
      } else if (error instanceof NoAnswerError || isBusy(error.problem)) await this.pauseAfter(error);
      else throw error;
      return undefined;
    }
  }

  private async pauseAfter(error: ApiError | NoAnswerError): Promise<void> {
    const pauseMs = retryAfterMs(error instanceof ApiError ? error.headers['retry-after'] : undefined);
    this.mayHaveStored = true;
    this.stalledAt ??= performance.now();
    if (performance.now() + pauseMs > this.stalledAt + this.retryForMs) throw error;
    this.onRetry(error.message);
    await sleep(pauseMs);
  }
}
