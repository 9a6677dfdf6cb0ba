import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { Platform } from '#platform';
import type { WebhookRequest } from '#triggers';
import { limitedTo } from '../events/body-limit.js';
import { documented } from '../http/endpoint.js';
import { notFound } from '../http/problem.js';
import { object, ref, TEXT } from '../http/schemas.js';
import { Triggers } from './triggers.js';

const HOOK = documented({
  method: 'POST',
  path: '/v1/hooks/:triggerId',
  summary: "Deliver a webhook. It needs the provider's signature instead of an API key",
  scopes: [],
  body: { 'application/json': {}, 'application/x-www-form-urlencoded': { type: 'object' } },
  responses: [
    [202, 'It is stored, as an event or as a dead letter.', ref('Accepted')],
    [200, "The answer to Slack's URL challenge, or an empty one to its command.", object({ challenge: TEXT })],
  ],
});

@Injectable()
export class HookRoutes implements OnModuleInit {
  constructor(
    private readonly platform: Platform,
    private readonly adapterHost: HttpAdapterHost,
    private readonly triggers: Triggers,
  ) {}

  onModuleInit(): void {
    const options = { ...limitedTo(this.platform.settings.limits, 'eventBytes'), config: { open: true } };
    this.adapterHost.httpAdapter
      .getInstance<FastifyInstance>()
      .post<{ Params: { triggerId: string }; Body?: Buffer }>(HOOK.path, options, async (request, reply) => {
        const { params, headers, body = Buffer.alloc(0) } = request;
        const webhook = this.triggers.webhook(params.triggerId);
        if (!webhook) throw notFound(`webhook "${params.triggerId.slice(0, 128)}"`);
        const answer = await webhook.receive({ headers, body } as WebhookRequest);
        return reply.code(answer.status).send(answer.body);
      });
  }
}
