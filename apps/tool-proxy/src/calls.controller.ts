import { Controller } from '@nestjs/common';
import { EventPattern } from '@nestjs/microservices';
import { LRUCache } from 'lru-cache';
import type { Delivery } from '#bus';
import { decodeCall, type Answered, type Call, type Envelope, type ReplyEnvelope, type Request } from '#calls';
import { permanent, retryable } from '#events';
import { toInbox } from '#flows';
import { Ledger } from '#ledger';
import { Platform } from '#platform';
import { log, reportFailure } from '#support';
import { callsAtOnce, openFilesLimit } from './capacity.js';
import { Catalogue } from './catalogue.js';
import { Directory } from './directory.js';
import { Commons } from './commons/commons.js';
import { failure, Withdrawal } from './incoming.js';
import { Memory } from './memory.js';
import { ToolCalls } from './tool-calls.js';

const REMEMBERED = 20_000;

/** Takes requests off the bus and answers them. Offsets are committed on receipt: a host asks again for what is lost. */
@Controller()
export class CallsController {
  private readonly capacity = callsAtOnce(openFilesLimit());
  private readonly inFlight = new Map<string, Withdrawal>();
  /** The bus may deliver a request twice. */
  private readonly answered = new LRUCache<string, true>({ max: REMEMBERED });

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly toolCalls: ToolCalls,
    private readonly memory: Memory,
    private readonly catalogue: Catalogue,
    private readonly commons: Commons,
    private readonly directory: Directory,
  ) {}

  get idle(): boolean {
    return this.inFlight.size === 0;
  }

  @EventPattern('calls')
  calls(deliveries: Delivery[]): void {
    // What was sent before this proxy took over may be long unwanted. A host that still wants it will say so.
    const fresh = deliveries.filter(({ redelivered }) => !redelivered);
    for (const [call] of this.platform.decode(fresh, decodeCall)) this.take(call);
    for (const delivery of deliveries) delivery.ack();
  }

  private take(call: Call): void {
    const { envelope } = call;
    const name = `${envelope.host} ${envelope.id}`;
    const underWay = this.inFlight.get(name);
    if (envelope.op === 'abort') return underWay?.withdraw();
    if (envelope.op === 'ping') return this.reply(envelope, { kind: underWay ? 'working' : 'unheard-of' });
    if (underWay || (!envelope.again && this.answered.has(name))) return;
    const withdrawal = new Withdrawal();
    this.inFlight.set(name, withdrawal);
    void this.serve(call, envelope, withdrawal)
      .catch((error: unknown) => {
        reportFailure('serve a call', error);
        return failure(retryable('PROXY_FAILED', 'The tool-proxy could not serve the request; its log says why.'));
      })
      .then(({ reply, body }) => {
        this.inFlight.delete(name);
        this.answered.set(name, true);
        if (!withdrawal.withdrawn && !this.platform.closing.aborted) this.reply(envelope, reply, body);
      });
  }

  private async serve(
    { grant: sealedGrant, body }: Call,
    request: Envelope & Request,
    withdrawal: Withdrawal,
  ): Promise<Answered> {
    const grant = this.ledger.keys.signer.open(sealedGrant);
    if (!grant) {
      const message =
        'The grant is not signed with this key. Give every tier but the executor-host the same REACH_SIGNING_KEY.';
      log.warn({ host: request.host, code: 'TOOL_FORBIDDEN' }, message);
      return failure(permanent('TOOL_FORBIDDEN', message, { stage: 'grant' }));
    }
    // Such a grant is for a bid, which may only look things up.
    if (grant.epoch === 0 && request.op !== 'directory' && request.op !== 'consult')
      return { reply: { kind: 'fenced' } };
    switch (request.op) {
      case 'call':
        if (this.inFlight.size > this.capacity)
          return { reply: { kind: 'later', ms: 1000 + Math.round(4000 * Math.random()) } };
        return this.toolCalls.serve({ request, grant, sealedGrant, host: request.host, args: body, withdrawal });
      case 'save':
        return this.memory.save(grant, request.memos ?? []);
      case 'recall':
        return this.memory.recall(grant, request.afterKey);
      case 'session':
        return this.memory.session(grant, request, body);
      case 'directory':
        return this.directory.find(body);
      case 'rate':
        return this.directory.rate(grant, body);
      case 'consult':
        return this.commons.consult(grant, request, body);
      case 'record':
        return this.commons.record(grant, request, body);
      case 'describe':
        return this.catalogue.describe(request.entryIds);
    }
  }

  private reply({ host, id }: Envelope, reply: Omit<ReplyEnvelope, 'id'>, body?: string): void {
    this.platform.hint(toInbox(host, { id, ...reply }, body));
  }
}
