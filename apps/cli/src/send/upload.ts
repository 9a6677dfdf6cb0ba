import { randomBytes } from 'node:crypto';
import { stringifyJson, type JsonObject } from '#json';
import { counted } from '#views';
import type { Client } from '../api/client.js';
import { CommandError } from '../errors.js';
import { drained } from '../terminal/output.js';
import { Progress } from '../terminal/progress.js';
import type { Entry } from './input.js';
import { Sender, type Receipt } from './sender.js';

export interface UploadOptions {
  /** Fields for the events that lack them. */
  defaults: JsonObject;
  retryForMs: number;
  idempotencyKey?: string;
  fraction?(): number;
  /** Told of each event, in the order of the input. */
  report(line: number, receipt: Receipt): void;
}

/** One run of `reach send`. An event without an identity gets one from its position, so that resending it is safe. */
export class Upload {
  accepted = 0;
  refused = 0;
  private position = 0;
  private readonly key: string;
  private readonly progress = new Progress();
  private readonly sender: Sender;

  constructor(
    client: Client,
    private readonly options: UploadOptions,
  ) {
    this.key = options.idempotencyKey ?? `send-${randomBytes(9).toString('base64url')}`;
    this.sender = new Sender(client, options.retryForMs, (cause) => this.showProgress(`; trying again after ${cause}`));
  }

  /** What to say if it ends early. */
  get advice(): string {
    return `Stopped after ${counted(this.accepted, 'event')}. To send the rest and repeat none, send the same input with --idempotency-key ${this.key}`;
  }

  async send(entries: readonly Entry[]): Promise<void> {
    const items = entries.map((entry) => this.prepare(entry));
    try {
      const sendable = items.filter(({ receipt }) => !receipt);
      await this.sender.send(sendable, (item, receipt) => (item.receipt = receipt));
    } catch (error) {
      this.report(items);
      const isPartial = error instanceof CommandError && (this.accepted > 0 || this.sender.mayHaveStored);
      throw isPartial ? new CommandError(`${error.message}\n${this.advice}`) : error;
    }
    this.report(items);
    await drained();
    this.showProgress();
  }

  finish(): void {
    this.progress.clear();
  }

  private prepare(entry: Entry): { line: number; text: string; receipt?: Receipt } {
    const { line } = entry;
    const position = ++this.position;
    if ('error' in entry) return { line, text: '', receipt: { error: entry.error } };
    const event = { ...this.options.defaults, ...entry.event };
    if (event.eventId == null) event.bizKey ??= `${this.key}#${position}`;
    try {
      return { line, text: stringifyJson(event) };
    } catch {
      return { line, text: '', receipt: { error: { code: 'TOO_DEEP', detail: 'The JSON nests too deeply.' } } };
    }
  }

  private report(items: readonly { line: number; receipt?: Receipt }[]): void {
    for (const { line, receipt } of items) {
      if (!receipt) continue;
      this['error' in receipt ? 'refused' : 'accepted']++;
      this.options.report(line, receipt);
    }
  }

  private showProgress(remark = ''): void {
    const { fraction } = this.options;
    const share = fraction ? ` (${Math.floor(100 * fraction())}%)` : '';
    this.progress.update(`Sent ${this.accepted}, refused ${this.refused}${share}${remark}`);
  }
}
