import { Controller } from '@nestjs/common';
import { errorOf } from '#flows';
import { deadLetterCauses, Ledger } from '#ledger';
import { Platform } from '#platform';
import { Endpoint } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import { wholePage, type Page } from '../http/page.js';
import type { Principal } from '../http/principal.js';
import { listOf, object, TEXT, WHOLE } from '../http/schemas.js';

const MAX_CAUSES = 200;
const CAUSE = object(
  {
    status: { enum: ['dead', 'manual'] },
    eventType: TEXT,
    error: { type: 'object' },
    count: WHOLE,
    firstAt: WHOLE,
    lastAt: WHOLE,
  },
  ['status', 'eventType', 'count', 'firstAt', 'lastAt'],
);

@Controller()
export class CausesController {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/dead-letters/causes',
    summary: 'Count dead and manual events by status, error code and event type',
    scopes: ['read'],
    narrowedBy: 'sources',
    responses: [[200, `The ${MAX_CAUSES} largest groups, each with its newest error.`, listOf(CAUSE)]],
  })
  async list(@Caller() caller: Principal): Promise<Page<object>> {
    const causes = await deadLetterCauses(this.ledger.db, MAX_CAUSES, caller.sources);
    return wholePage(
      causes.map(({ newest, ...tally }) => ({
        status: newest.flow.status,
        eventType: newest.flow.event.eventType,
        error: errorOf(this.platform.mask.snapshot(newest).flow),
        ...tally,
      })),
    );
  }
}
