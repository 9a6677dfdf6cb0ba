import { Controller } from '@nestjs/common';
import { IsOptional, IsString, Matches } from 'class-validator';
import { AGENT_NAME, CAPABILITY, Text, Whole } from '#config';
import { firstIdAt } from '#events';
import { findRecord, Ledger, listNegotiations, readMessageCounts } from '#ledger';
import { Platform } from '#platform';
import type { Factors, MessageCounts, Negotiation } from '#team';
import { Endpoint, Input } from '../http/endpoint.js';
import { DEFAULT_PAGE, numberIn, Paged, pageOf, wholePage, type Page } from '../http/page.js';
import { listOf } from '../http/schemas.js';
import { NEGOTIATION, SUMMARY } from './schemas.js';

class CapabilityQuery {
  @IsOptional() @IsString() @Matches(CAPABILITY) capability?: string;
}

class NegotiationsQuery extends Paged(CapabilityQuery) {
  @IsOptional() @Text(1024) eventId?: string;
  @IsOptional() @IsString() @Matches(AGENT_NAME) agent?: string;
  @IsOptional() @Whole(0, 2 ** 47) since?: number;
}

@Controller()
export class NegotiationsController {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/negotiations',
    summary: 'Each offer of a task, with its bids, its winner (agent) and how the work ended',
    scopes: ['read'],
    query: NegotiationsQuery,
    responses: [[200, 'Newest first.', listOf(NEGOTIATION)]],
  })
  async list(@Input() query: NegotiationsQuery): Promise<Page<Negotiation>> {
    const { eventId, capability, agent, since, cursor, limit = DEFAULT_PAGE } = query;
    const { db } = this.ledger;
    const id = eventId && (await findRecord(db, eventId))?.flow.id;
    if (eventId && !id) return wholePage([]);
    const fromId = since === undefined ? undefined : firstIdAt(since);
    const found = await listNegotiations(db, { id, capability, agent, fromId, beforeSeq: numberIn(cursor) }, limit + 1);
    return pageOf(
      found,
      limit,
      ({ seq }) => String(seq),
      ({ negotiation }) => negotiation,
    );
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/negotiations/summary',
    summary: 'The weights in force, the messages that rounds have taken, and what they would have taken otherwise',
    scopes: ['read'],
    query: CapabilityQuery,
    responses: [[200, 'Counts since the install began.', SUMMARY]],
  })
  async summary(@Input() { capability }: CapabilityQuery): Promise<MessageCounts & { weights: Factors }> {
    return { weights: this.platform.settings.team.weights, ...(await readMessageCounts(this.ledger.db, capability)) };
  }
}
