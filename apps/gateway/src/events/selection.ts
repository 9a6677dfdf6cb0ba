import { IsIn, IsOptional } from 'class-validator';
import { Text, Whole } from '#config';
import { firstIdAt, STATUSES, type Status } from '#events';
import type { RecordFilter } from '#ledger';
import { Paged } from '../http/page.js';
import type { Principal } from '../http/principal.js';

const LAST_MS = 36 ** 9 - 1;

/** Which events a list or a bulk action is about. */
export class Selection {
  @IsOptional() @IsIn(STATUSES) status?: Status;
  @IsOptional() @Text(1024) correlationId?: string;
  @IsOptional() @Text(1024) bizKey?: string;
  @IsOptional() @Text(256) agent?: string;
  @IsOptional() @Text(256) routeId?: string;
  @IsOptional() @Text(256) eventType?: string;
  /** The code of the error that it ended with. */
  @IsOptional() @Text(256) code?: string;
  /** When it was accepted: from `since`, and before `until`. */
  @IsOptional() @Whole(0, LAST_MS) since?: number;
  @IsOptional() @Whole(0, LAST_MS) until?: number;
}

export class ListQuery extends Paged(Selection) {}

export function filterOf(
  caller: Principal,
  { status, correlationId, bizKey, agent, routeId, eventType, code, since, until }: Selection,
  byDefault?: Status[],
): RecordFilter {
  return {
    origins: caller.sources,
    statuses: status ? [status] : byDefault,
    correlationId,
    bizKey,
    agent,
    routeId,
    eventTypes: eventType === undefined ? undefined : [eventType],
    errorCode: code,
    afterId: since === undefined ? undefined : firstIdAt(since),
    beforeId: until === undefined ? undefined : firstIdAt(until),
  };
}
