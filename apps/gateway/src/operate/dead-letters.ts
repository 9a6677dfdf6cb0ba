import { Injectable } from '@nestjs/common';
import {
  Allow,
  ArrayMaxSize,
  ArrayNotEmpty,
  IsArray,
  IsIn,
  IsNumber,
  IsOptional,
  IsPositive,
  IsString,
} from 'class-validator';
import { ObjectOf } from '#config';
import { firstIdAt, looksLikeId, type Status } from '#events';
import { toAll } from '#flows';
import { isLargerThan, stringifyJson } from '#json';
import {
  addReplay,
  audit,
  cancelReplay,
  countRecords,
  findReplay,
  Ledger,
  linkedScopes,
  listRecords,
  reopenDetachedCalls,
  resolveWrites,
  type Replay,
  type ReplayRequest,
} from '#ledger';
import { Platform } from '#platform';
import { poll } from '#support';
import { filterOf, Selection } from '../events/selection.js';
import { reachesOrigin, type Principal } from '../http/api-keys.js';
import { invalid, notFound, Problem } from '../http/problem.js';

export const DEAD_LETTER: Status[] = ['dead', 'manual'];

/** The filter's fields may stand beside `eventIds` or within `filter`. `"filter": {}` is every dead letter. */
export class BulkBody extends Selection {
  @IsOptional() @IsArray() @ArrayNotEmpty() @ArrayMaxSize(100_000) @IsString({ each: true }) eventIds?: string[];
  @IsOptional() @ObjectOf(Selection) filter?: Selection;
  @IsOptional() @IsNumber() @IsPositive() ratePerSec?: number;
}

export class ResolveBody extends BulkBody {
  @IsIn(['happened', 'resend']) outcome!: 'happened' | 'resend';
  /** What the executor is told that the write returned. */
  @IsOptional() @Allow() result?: unknown;
}

export class OutcomeBody {
  @IsIn(['happened', 'resend']) outcome!: 'happened' | 'resend';
  /** What a repeat of the write is told that it returned. */
  @IsOptional() @Allow() result?: unknown;
}

export interface ReplayView {
  replayId: string;
  action: string;
  status: string;
  total: number;
  done: number;
}

/** An order that takes no longer than this is answered once it is carried out, so the next lookup shows it. */
const PROMPT_MS = 3000;
const PROMPT_EVENTS = 1000;

/** Stores operators' bulk orders, which routers then work through. */
@Injectable()
export class DeadLetters {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  resolve(caller: Principal, { outcome, result, ...body }: ResolveBody): Promise<ReplayView> {
    return this.order(caller, 'resolve', body, this.resolutionOf({ outcome, result }));
  }

  /** For writes that no run waits for, so that their event is not `manual`: detached ones, and those of MCP clients. */
  resolveWritesOf(caller: Principal, eventId: string, body: OutcomeBody): Promise<{ writes: number; calls: number }> {
    const resolution = this.resolutionOf(body);
    return this.ledger.transact(async (sql, messages) => {
      const filter = { eventIds: [eventId], origins: caller.sources };
      const { snapshots } = await listRecords(sql, filter, { limit: PROMPT_EVENTS, order: 'ASC' });
      if (snapshots.length === 0) throw notFound(`event "${eventId}"`);
      if (snapshots.some(({ flow }) => flow.status === 'manual'))
        throw new Problem(409, 'IS_MANUAL', 'The event is manual. Send POST /v1/dead-letters/resolve.');
      const own = snapshots.map(({ flow }) => flow.id);
      const ids = [...own, ...(await linkedScopes(sql, own))];
      const writes = await resolveWrites(sql, { ids, diverged: [] }, resolution);
      const calls = await reopenDetachedCalls(sql, ids);
      const detail = { happened: resolution.happened, writes, calls };
      await audit(sql, { actor: caller.name, action: 'event.resolve', target: eventId, detail });
      messages.push(toAll({ kind: 'changed', what: 'confirmations' }));
      return { writes, calls };
    });
  }

  private resolutionOf({ outcome, result }: OutcomeBody): NonNullable<ReplayRequest['resolution']> {
    const text = result === undefined ? undefined : stringifyJson(result);
    if (text && isLargerThan(text, this.platform.settings.limits.resultBytes))
      throw invalid('result', 'is over limits.resultBytes.');
    return { happened: outcome === 'happened', result: text };
  }

  async order(
    caller: Principal,
    action: ReplayRequest['action'],
    body: BulkBody,
    resolution?: ReplayRequest['resolution'],
  ): Promise<ReplayView> {
    const { eventIds, filter: nested, ratePerSec, ...flat } = body;
    if (!eventIds && !nested && Object.keys(flat).length === 0)
      throw invalid('eventIds', 'give eventIds or a filter; "filter": {} is every dead letter.');
    const selection = { ...flat, ...nested };
    const allowed: Status[] =
      action === 'replay' ? [...DEAD_LETTER, 'unrouted'] : action === 'resolve' ? ['manual'] : DEAD_LETTER;
    if (selection.status && !allowed.includes(selection.status))
      throw invalid('status', `must be ${allowed.join(' or ')} here.`);
    const filter = {
      ...filterOf(caller, selection, eventIds ? allowed : allowed.filter((status) => status !== 'unrouted')),
      eventIds,
    };
    // Events that come after the order are not part of it.
    if (!eventIds) filter.beforeId ??= firstIdAt(Date.now() + 1);

    const id = this.ledger.keys.ids.next();
    const total = await this.ledger.transact(async (sql, messages) => {
      const count = await countRecords(sql, filter);
      await addReplay(sql, id, { action, filter, ratePerSec, resolution }, count);
      await audit(sql, {
        actor: caller.name,
        action: `dead-letters.${action}`,
        target: id,
        detail: { ...selection, eventIds: eventIds?.slice(0, 100), count, happened: resolution?.happened },
      });
      messages.push(toAll({ kind: 'changed', what: 'replays' }));
      return count;
    });
    const isPrompt = total <= Math.min(PROMPT_EVENTS, Math.max(1, (ratePerSec ?? Infinity) / 10));
    const finished = await poll(isPrompt ? PROMPT_MS : 0, async () => {
      const progress = await this.progress(caller, id);
      return progress.status === 'running' ? undefined : progress;
    });
    return finished ?? this.progress(caller, id);
  }

  async progress(caller: Principal, id: string): Promise<ReplayView> {
    const replay = looksLikeId(id) ? await findReplay(this.ledger.db, id) : undefined;
    if (!replay || !mayFollow(caller, replay)) throw notFound(`replay "${id}"`);
    return viewOf(replay);
  }

  async cancel(caller: Principal, id: string): Promise<ReplayView> {
    await this.progress(caller, id);
    await cancelReplay(this.ledger.db, id);
    await audit(this.ledger.db, { actor: caller.name, action: 'replay.cancel', target: id });
    return this.progress(caller, id);
  }
}

/** A key with `sources` sees and stops only the orders that stay within them. */
function mayFollow(caller: Principal, { request }: Replay): boolean {
  return (request.filter.origins ?? [undefined]).every((origin) => reachesOrigin(caller, origin));
}

function viewOf({ id, request, state, total, done }: Replay): ReplayView {
  return { replayId: id, action: request.action, status: state, total: Math.max(total, done), done };
}
