import { Controller, Param } from '@nestjs/common';
import type { EventRecord } from '#events';
import { audit, Ledger } from '#ledger';
import type { Principal } from '../http/api-keys.js';
import { Endpoint, Input } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import type { Page } from '../http/page.js';
import { listOf, ref } from '../http/schemas.js';
import { Records } from './records.js';
import { filterOf, ListQuery } from './selection.js';

@Controller()
export class EventsController {
  constructor(
    private readonly records: Records,
    private readonly ledger: Ledger,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/events',
    summary: 'List events, newest first',
    scopes: ['read'],
    narrowedBy: 'sources',
    query: ListQuery,
    responses: [[200, 'A page.', listOf(ref('Record'))]],
  })
  list(@Caller() caller: Principal, @Input() query: ListQuery): Promise<Page<EventRecord>> {
    return this.records.list(filterOf(caller, query), query);
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/events/:id',
    summary: "An event's status, runs and timeline",
    scopes: ['read'],
    narrowedBy: 'sources',
    responses: [[200, 'The record.', ref('Record')]],
  })
  get(@Caller() caller: Principal, @Param('id') id: string): Promise<EventRecord> {
    return this.records.get(id, caller);
  }

  @Endpoint({
    method: 'POST',
    path: '/v1/events/:id/cancel',
    summary: 'Cancel an event and those that follow from it',
    scopes: ['operate'],
    narrowedBy: 'sources',
    responses: [[200, 'The record.', ref('Record')]],
  })
  async cancel(@Caller() caller: Principal, @Param('id') id: string): Promise<EventRecord> {
    const record = await this.records.cancel(id, caller);
    await audit(this.ledger.db, { actor: caller.name, action: 'event.cancel', target: id });
    return record;
  }
}
