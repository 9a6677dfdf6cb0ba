import { LRUCache } from 'lru-cache';
import { toInbox } from '#flows';
import type { Platform } from '#platform';
import { UnavailableError } from '#support';
import { AGAIN, LOST, refusal, type Reply } from './reply.js';

type Head =
  | { kind: 'request'; from: string; id: number }
  | { kind: 'reply'; from: string; id: number; status: number }
  | { kind: 'ping' | 'pong'; from: string };

interface Pending {
  to: string;
  endsAt: number;
  resolve(reply: Reply): void;
}

const TICK_MS = 500;

/** Carries a request to the gateway that holds its lease, and finds out whether that gateway is still there. */
export class Forwarder<Request> {
  readonly address: string;
  private readonly pending = new Map<number, Pending>();
  /** How long each gateway has left this one waiting since it last spoke. */
  private readonly silentMs = new LRUCache<string, number>({ max: 1000 });
  private lastId = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly serve: (request: Request) => Promise<Reply>,
  ) {
    this.address = platform.inbox.open<Head>((head, body) => this.receive(head, body));
  }

  /** The inbox may lose a message, so after `limitMs` the executor is told to send its request again. */
  async send(to: string, request: Request, limitMs: number): Promise<Reply> {
    if (to === this.address) return this.serve(request);
    if (!this.platform.bus.available) throw new UnavailableError('BUS_UNAVAILABLE', 'The bus is away.');
    const id = ++this.lastId;
    this.post(to, { kind: 'request', from: this.address, id }, JSON.stringify(request));
    this.timer ??= setInterval(() => this.tick(), TICK_MS).unref();
    return new Promise((resolve) => this.pending.set(id, { to, resolve, endsAt: performance.now() + limitMs }));
  }

  /** Sends whoever still waits to another gateway. */
  dismissAll(): void {
    for (const id of this.pending.keys()) this.settle(id, AGAIN);
  }

  private receive(head: Head, body: string): void {
    const from = this.address;
    this.silentMs.delete(head.from);
    if (head.kind === 'ping') this.post(head.from, { kind: 'pong', from });
    else if (head.kind === 'reply') this.settle(head.id, { status: head.status, body });
    else if (head.kind === 'request') {
      void this.serve(JSON.parse(body) as Request)
        .catch(refusal)
        .then((reply) => this.post(head.from, { kind: 'reply', from, id: head.id, status: reply.status }, reply.body));
    }
  }

  private settle(id: number, reply: Reply): void {
    this.pending.get(id)?.resolve(reply);
    this.pending.delete(id);
  }

  private tick(): void {
    if (this.pending.size === 0) this.timer = void clearInterval(this.timer);
    const { bus, settings } = this.platform;
    for (const to of bus.available ? new Set([...this.pending.values()].map((pending) => pending.to)) : []) {
      this.silentMs.set(to, (this.silentMs.get(to) ?? -TICK_MS) + TICK_MS);
      this.post(to, { kind: 'ping', from: this.address });
    }
    for (const [id, { to, endsAt }] of this.pending) {
      if ((this.silentMs.get(to) ?? 0) >= settings.leaseMs) this.settle(id, LOST);
      else if (performance.now() >= endsAt) this.settle(id, AGAIN);
    }
  }

  private post(to: string, head: Head, body?: string): void {
    this.platform.hint(toInbox(to, head, body));
  }
}
