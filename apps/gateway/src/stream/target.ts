import { IsOptional } from 'class-validator';
import { Text } from '#config';
import { correlationSubject, eventSubject } from '#flows';
import { requireScope, type Principal } from '../http/api-keys.js';
import { invalid, Problem } from '../http/problem.js';
import { readCursor, type Cursor } from './cursor.js';
import { isEndUser } from './frames.js';

export class FollowQuery {
  @IsOptional() @Text(1024) eventId?: string;
  @IsOptional() @Text(1024) correlationId?: string;
  @IsOptional() @Text(64) after?: string;
}

/** What a client follows, and from where. */
export type Target = { subject: string; from: Cursor } & (
  { eventId: string; correlationId?: undefined } | { correlationId: string; eventId?: undefined }
);

export function eventTarget(eventId: string, after?: string): Target {
  return { eventId, subject: eventSubject(eventId), from: readCursor(after) };
}

/** Throws unless the reader may follow it. A token follows its own correlationId, which need not be repeated. */
export function targetOf(reader: Principal, query: FollowQuery): Target {
  const eventId = query.eventId ?? undefined;
  const correlationId = query.correlationId ?? reader.correlationId;
  const after = query.after ?? undefined;
  if (!isEndUser(reader)) requireScope(reader, 'read');
  else if (eventId !== undefined || correlationId !== reader.correlationId)
    throw new Problem(403, 'FORBIDDEN', 'This token can only follow the correlationId that it was made for.');
  if ((eventId === undefined) === (correlationId === undefined))
    throw invalid('eventId', 'give either this or a correlationId.');
  if (correlationId === undefined) return eventTarget(eventId!, after);
  return { correlationId, subject: correlationSubject(correlationId), from: readCursor(after) };
}
