import { Injectable } from '@nestjs/common';
import { encodeCall, type Answered } from '#calls';
import { permanent } from '#events';
import { canonicalJson, digest, parseVerbatim } from '#json';
import { findConfirmation, Ledger, requestConfirmation, type Confirmation } from '#ledger';
import { Platform } from '#platform';
import { untilAvailable } from '#support';
import { failure } from './incoming.js';
import { Memory } from './memory.js';
import { unmetPrecondition } from './precondition.js';
import type { CheckedCall } from './tool-calls.js';
import { Tools } from './tools.js';
import { Writes } from './writes.js';

const DEFAULT_TTL_MS = 86_400_000;

/** The agent proposes, a person confirms, the system executes. */
@Injectable()
export class Confirmations {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly writes: Writes,
    private readonly memory: Memory,
    private readonly tools: Tools,
  ) {}

  /** Undefined if a person has approved this very call. Otherwise it asks for that, once, and says how things stand. */
  async require(call: CheckedCall): Promise<Answered | undefined> {
    const { request, grant, tool } = call;
    // Nobody is asked about a write that is already made, or that belongs to a duplicate.
    if (tool.effect === 'write') {
      const settled = await this.writes.rehearse(call);
      if (settled) return settled;
    } else await this.memory.save(grant, request.memos ?? []);

    const id = idOf(call);
    const unmet = await this.unmet(call, id);
    if (unmet) return unmet;
    const { state, expiresAt, reason } = await untilAvailable(
      'ask for a confirmation',
      () => this.ask(call, id),
      this.platform.closing,
    );
    if (request.detach) {
      return {
        reply: { kind: 'result', costMs: 0, saved: true, detached: true },
        body: JSON.stringify({ confirmationId: id, status: state, expiresAt }),
      };
    }
    if (state === 'approved') return undefined;
    if (state === 'pending') return { reply: { kind: 'unconfirmed', confirmationId: id } };
    const where = { stage: 'confirm', toolId: tool.id };
    if (state === 'expired')
      return failure(permanent('CONFIRMATION_EXPIRED', `Nobody confirmed the call to ${tool.id} in time.`, where));
    return failure(
      permanent('CONFIRMATION_REJECTED', `The call to ${tool.id} was ${state}${reason ? `: ${reason}` : '.'}`, where),
    );
  }

  /** Not tested again once a person has been asked: by then the write itself may have changed the answer. */
  private async unmet(call: CheckedCall, id: string): Promise<Answered | undefined> {
    const { proposeOnlyIf } = call.tool.config;
    if (!proposeOnlyIf) return undefined;
    const find = (): Promise<Confirmation | undefined> => findConfirmation(this.ledger.db, id);
    if (await untilAvailable('look for a confirmation', find, this.platform.closing)) return undefined;
    return unmetPrecondition(this.tools.registry, proposeOnlyIf, call);
  }

  private ask({ request, grant, sealedGrant, tool, args, host }: CheckedCall, id: string): Promise<Confirmation> {
    const detached = request.detach === true;
    const call = detached
      ? encodeCall({ envelope: { ...request, id: 0, host, memos: undefined }, grant: sealedGrant, body: args })
      : undefined;
    const ttlMs = tool.config.confirmTtlMs ?? DEFAULT_TTL_MS;
    const asked = { id, subject: request.subject, agent: grant.agent, toolId: tool.id, detached, args, ttlMs, call };
    return this.ledger.transact((sql, messages) =>
      requestConfirmation({ sql, messages, ids: this.ledger.keys.ids }, asked),
    );
  }
}

/** Binds an approval to one call with exactly these arguments. A replay asks anew, unless the request outlives its run. */
function idOf({ request, grant, tool, args }: CheckedCall): string {
  const occasion = request.detach ? 'detached' : (grant.generation ?? 0);
  // The letter keeps it from starting with a dash.
  return `c${digest(grant.id, occasion, request.key, tool.id, canonicalJson(parseVerbatim(args)))}`;
}
