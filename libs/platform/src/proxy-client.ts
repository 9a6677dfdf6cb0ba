import { encodeCall, type Answered, type Envelope, type ReplyEnvelope, type Request } from '#calls';
import { TOPICS, type Notice } from '#flows';
import type { JsonText } from '#json';
import { Roster } from '#roster';
import type { Platform } from './platform.js';

interface Pending {
  request: Request;
  grant: string;
  body: JsonText;
  /** Everything about one request goes to one partition, so a ping queues behind it and reaches the same proxy. */
  key: string;
  /** Ticks since a proxy last spoke of it. */
  silence: number;
  resolve(answered: Answered | undefined): void;
}

export interface Sent {
  /** Undefined if no proxy spoke for half a minute, or the request was withdrawn. */
  answer: Promise<Answered | undefined>;
  withdraw(): void;
}

const TICK_MS = 500;
const PING_EVERY_TICKS = 2;
const GIVE_UP_TICKS = 60;

/** Sends requests to the tool-proxy over the bus. A proxy keeps no request through a crash, so this asks again. */
export class ProxyClient {
  readonly address: string;
  private readonly pending = new Roster<number, Pending>();
  private lastId = 0;
  private key: string | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly platform: Platform,
    onNotice?: (notice: Notice) => void,
  ) {
    this.address = platform.inbox.open<ReplyEnvelope | Notice>((head, body) =>
      'id' in head && typeof head.id === 'number'
        ? this.receive(head as ReplyEnvelope, body)
        : onNotice?.(head as Notice),
    );
  }

  send(request: Request, grant: string, body: JsonText = ''): Sent {
    const id = ++this.lastId;
    const answer = new Promise<Answered | undefined>((resolve) => {
      this.pending.set(id, { request, grant, body, key: this.keyOfTurn(id), silence: 0, resolve });
    });
    this.publish(id, request);
    this.timer ??= setInterval(() => this.tick(), TICK_MS).unref();
    return { answer, withdraw: () => this.withdraw(id) };
  }

  /** Requests of one turn share a record and a proxy; turns spread over all proxies. */
  private keyOfTurn(id: number): string {
    if (this.key === undefined) setImmediate(() => (this.key = undefined));
    return (this.key ??= `${this.address}.${id}`);
  }

  private publish(id: number, what: (Request & { again?: true }) | { op: 'ping' | 'abort' }): void {
    const { grant, body, key } = this.pending.get(id)!;
    const envelope: Envelope = Object.assign(what, { id, host: this.address });
    const call =
      what.op === 'ping' || what.op === 'abort' ? { envelope, grant: '', body: '' } : { envelope, grant, body };
    this.platform.hint({ topic: TOPICS.calls, message: encodeCall(call), key });
  }

  private withdraw(id: number): void {
    const pending = this.pending.get(id);
    if (!pending) return;
    this.publish(id, { op: 'abort' });
    this.pending.delete(id);
    pending.resolve(undefined);
  }

  private receive(reply: ReplyEnvelope, body: string): void {
    const pending = this.pending.get(reply.id);
    if (!pending) return;
    if (reply.kind === 'working' || reply.kind === 'unheard-of') {
      pending.silence = 0;
      if (reply.kind === 'unheard-of') this.publish(reply.id, { ...pending.request, again: true });
    } else {
      this.pending.delete(reply.id);
      pending.resolve({ reply, body });
    }
  }

  private tick(): void {
    if (this.pending.size === 0) {
      clearInterval(this.timer);
      this.timer = undefined;
    }
    if (!this.platform.bus.available) return;
    for (const [id, pending] of this.pending) {
      if (++pending.silence >= GIVE_UP_TICKS) this.withdraw(id);
      else if (pending.silence % PING_EVERY_TICKS === 0) this.publish(id, { op: 'ping' });
    }
  }
}
