import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { IsOptional } from 'class-validator';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Whole } from '#config';
import { readJson } from '#events';
import { Platform } from '#platform';
import { CLOUD_EVENT_BATCH, cloudEventOverHttp, cloudEventTrace, fromStructured } from '#triggers';
import { requireScope } from '../http/api-keys.js';
import { documented, type Operation } from '../http/endpoint.js';
import { queryOf, textOf } from '../http/input.js';
import { invalid, Problem, problemOf, sendProblem } from '../http/problem.js';
import { array, object, ref, TEXT } from '../http/schemas.js';
import { itemsOf } from './batch.js';
import { limitedTo, type BodyLimit } from './body-limit.js';
import { Intake, type Taken } from './intake.js';
import { Waiters } from './waiters.js';

class PostQuery {
  @IsOptional() @Whole(0, 300_000) wait?: number;
}

const POST_ONE = documented({
  method: 'POST',
  path: '/v1/events',
  summary: 'Send an event or a CloudEvent. An Idempotency-Key header stands in for bizKey',
  scopes: ['publish'],
  query: PostQuery,
  body: { 'application/json': ref('Event'), 'application/cloudevents+json': { type: 'object' } },
  responses: [
    [202, 'It is stored.', ref('Accepted')],
    [200, 'Its sync targets ended within `wait` milliseconds.', ref('Record')],
  ],
});

const POST_MANY = documented({
  method: 'POST',
  path: '/v1/events/batch',
  summary: 'Send many events',
  scopes: ['publish'],
  body: {
    'application/json': array(ref('Event')),
    'application/x-ndjson': TEXT,
    'application/cloudevents-batch+json': array({ type: 'object' }),
  },
  responses: [
    [
      202,
      'One item per event, in order.',
      object({ items: array(object({ eventId: TEXT, error: ref('Problem') })) }, ['items']),
    ],
  ],
});

const JSON_TYPE = 'application/json; charset=utf-8';

/** Ingest goes straight to Fastify: a Nest controller's pipeline would cost more than all the rest of an event's path. */
@Injectable()
export class IngestRoutes implements OnModuleInit {
  constructor(
    private readonly platform: Platform,
    private readonly adapterHost: HttpAdapterHost,
    private readonly intake: Intake,
    private readonly waiters: Waiters,
  ) {}

  onModuleInit(): void {
    this.route(POST_ONE, 'eventBytes', (request, reply) =>
      isCloudEventBatch(request) ? this.many(request, reply) : this.one(request, reply),
    );
    this.route(POST_MANY, 'batchBytes', (request, reply) => this.many(request, reply));
  }

  private route(
    { path, scopes }: Operation,
    limit: BodyLimit,
    handle: (request: FastifyRequest, reply: FastifyReply) => Promise<void>,
  ): void {
    this.adapterHost.httpAdapter
      .getInstance<FastifyInstance>()
      .post(path, limitedTo(this.platform.settings.limits, limit), (request, reply) => {
        requireScope(request.principal, ...scopes);
        handle(request, reply).catch((error: unknown) => sendProblem(reply, error));
      });
  }

  private async one(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const waitMs = request.url.includes('?') ? queryOf(PostQuery, request).wait : undefined;
    const { limits } = this.platform.settings;
    const { headers, body, principal: caller } = request;
    const value = cloudEventOverHttp(headers, body as Buffer | undefined, limits) ?? readJson(textOf(body), limits);
    const taken = this.intake.take(value, {
      trace: traceOf(value, request),
      caller,
      bizKey: idempotencyKey(request),
      notify: waitMs ? this.waiters.address : undefined,
    });
    const record = await (waitMs ? this.waiters.recordOnceSettled(taken, waitMs, request.principal) : taken.stored);
    if (waitMs && record) void reply.send(record);
    else
      void reply
        .code(202)
        .type(JSON_TYPE)
        .send(`{"eventId":${JSON.stringify(taken.eventId)}}`);
  }

  private async many(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const key = idempotencyKey(request);
    const convert = isCloudEventBatch(request) ? fromStructured : (value: unknown): unknown => value;
    const items = itemsOf(textOf(request.body), this.platform.settings.limits).map((read, index): Taken | Problem => {
      try {
        const value = convert(read());
        return this.intake.take(value, {
          trace: traceOf(value, request),
          caller: request.principal,
          bizKey: key && `${key}#${index}`,
        });
      } catch (error) {
        return problemOf(error);
      }
    });
    const refused = new Map<unknown, Problem>();
    const writes = new Set(items.flatMap((item) => (item instanceof Problem ? [] : item.stored)));
    await Promise.all(
      [...writes].map((stored) => stored.catch((error: unknown) => refused.set(stored, problemOf(error)))),
    );
    const results = items.map((item) => (item instanceof Problem ? item : (refused.get(item.stored) ?? item)));
    // If a server kept every event out, the sender should retry the request as a whole.
    const outage = results.find((result) => result instanceof Problem && result.status >= 429);
    if (outage && results.every((result) => result instanceof Problem)) throw outage;
    const answers = results.map((result) =>
      result instanceof Problem ? { error: result } : { eventId: result.eventId },
    );
    void reply
      .code(202)
      .type(JSON_TYPE)
      .send(JSON.stringify({ items: answers }));
  }
}

function isCloudEventBatch({ headers }: FastifyRequest): boolean {
  return CLOUD_EVENT_BATCH.test(headers['content-type'] ?? '');
}

function traceOf(event: unknown, { headers }: FastifyRequest): string | undefined {
  return cloudEventTrace(event) ?? (headers.traceparent as string | undefined);
}

function idempotencyKey({ headers }: FastifyRequest): string | undefined {
  const header = headers['idempotency-key'] as string | undefined;
  if (header === undefined) return undefined;
  const key = header.replace(/^"(.*)"$/, '$1');
  if (key === '' || key.length > 1000) throw invalid('Idempotency-Key', 'must be 1 to 1000 characters.');
  return key;
}
