import { Controller, Param } from '@nestjs/common';
import type { EventRecord } from '#events';
import { Records } from '../events/records.js';
import { filterOf, ListQuery } from '../events/selection.js';
import type { Principal } from '../http/api-keys.js';
import { Endpoint, Input, type Operation } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import type { Page } from '../http/page.js';
import { invalid } from '../http/problem.js';
import { listOf, object, ref, WHOLE } from '../http/schemas.js';
import { BulkBody, DEAD_LETTER, DeadLetters, OutcomeBody, ResolveBody, type ReplayView } from './dead-letters.js';

const order = (action: string, summary: string, body: Operation['body']): Operation => ({
  method: 'POST',
  path: `/v1/dead-letters/${action}`,
  summary,
  scopes: ['operate'],
  narrowedBy: 'sources',
  body,
  responses: [[202, 'The order and its progress.', ref('Replay')]],
});

@Controller()
export class DeadLettersController {
  constructor(
    private readonly records: Records,
    private readonly deadLetters: DeadLetters,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/dead-letters',
    summary: 'List dead and manual events, newest first',
    scopes: ['read'],
    narrowedBy: 'sources',
    query: ListQuery,
    responses: [[200, 'A page.', listOf(ref('Record'))]],
  })
  list(@Caller() caller: Principal, @Input() query: ListQuery): Promise<Page<EventRecord>> {
    if (query.status && !DEAD_LETTER.includes(query.status)) throw invalid('status', 'must be dead or manual here.');
    return this.records.list(filterOf(caller, query, DEAD_LETTER), query);
  }

  @Endpoint(order('replay', 'Run again the targets that did not succeed', BulkBody))
  replay(@Caller() caller: Principal, @Input() body: BulkBody): Promise<ReplayView> {
    return this.deadLetters.order(caller, 'replay', body);
  }

  @Endpoint(order('discard', 'Give dead letters up; they end as dropped', BulkBody))
  discard(@Caller() caller: Principal, @Input() body: BulkBody): Promise<ReplayView> {
    return this.deadLetters.order(caller, 'discard', body);
  }

  @Endpoint(order('resolve', 'Say whether writes of unknown outcome happened, and replay their events', ResolveBody))
  resolve(@Caller() caller: Principal, @Input() body: ResolveBody): Promise<ReplayView> {
    return this.deadLetters.resolve(caller, body);
  }

  @Endpoint({
    method: 'POST',
    path: '/v1/events/:id/resolve',
    summary: "Say whether an event's detached or MCP writes of unknown outcome happened",
    scopes: ['operate'],
    narrowedBy: 'sources',
    body: OutcomeBody,
    responses: [
      [
        200,
        'How many writes were settled, and detached calls taken up again.',
        object({ writes: WHOLE, calls: WHOLE }, ['writes', 'calls']),
      ],
    ],
  })
  resolveWrites(@Caller() caller: Principal, @Param('id') id: string, @Input() body: OutcomeBody): Promise<object> {
    return this.deadLetters.resolveWritesOf(caller, id, body);
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/replays/:id',
    summary: 'How far a replay, discard or resolve has come',
    scopes: ['read', 'operate'],
    narrowedBy: 'sources',
    responses: [[200, 'Its progress.', ref('Replay')]],
  })
  progress(@Caller() caller: Principal, @Param('id') id: string): Promise<ReplayView> {
    return this.deadLetters.progress(caller, id);
  }

  @Endpoint({
    method: 'POST',
    path: '/v1/replays/:id/cancel',
    summary: 'Stop it where it is',
    scopes: ['operate'],
    narrowedBy: 'sources',
    responses: [[200, 'Its progress.', ref('Replay')]],
  })
  cancel(@Caller() caller: Principal, @Param('id') id: string): Promise<ReplayView> {
    return this.deadLetters.cancel(caller, id);
  }
}
