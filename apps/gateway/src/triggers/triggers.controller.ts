import { Controller } from '@nestjs/common';
import { Endpoint } from '../http/endpoint.js';
import { wholePage, type Page } from '../http/page.js';
import { listOf, object, TEXT, WHOLE } from '../http/schemas.js';
import { STATES, type TriggerView } from './trigger.js';
import { Triggers } from './triggers.js';

const TRIGGER = object(
  {
    triggerId: TEXT,
    type: TEXT,
    status: { enum: STATES },
    since: WHOLE,
    cause: TEXT,
    received: WHOLE,
    unmapped: WHOLE,
    lastReceivedAt: WHOLE,
    refused: WHOLE,
    nextTickAt: WHOLE,
  },
  ['triggerId', 'type', 'status', 'since', 'received', 'unmapped'],
);

@Controller()
export class TriggersController {
  constructor(private readonly triggers: Triggers) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/triggers',
    summary: 'Triggers and their state on this gateway',
    scopes: ['read'],
    responses: [[200, 'All of them.', listOf(TRIGGER)]],
  })
  list(): Page<TriggerView> {
    return wholePage(this.triggers.views());
  }
}
