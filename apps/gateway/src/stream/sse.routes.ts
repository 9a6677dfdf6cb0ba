import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { IsIn, IsOptional } from 'class-validator';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Text } from '#config';
import { STATUSES, type Status } from '#events';
import type { TailFilter } from '#flows';
import { stringifyJson } from '#json';
import { requireScope, type Principal } from '../http/api-keys.js';
import { documented } from '../http/endpoint.js';
import { queryOf } from '../http/input.js';
import { sendProblem } from '../http/problem.js';
import type { Connection } from './connection.js';
import { Connections } from './connections.js';
import { END } from './cursor.js';
import { Feed } from './feed.js';
import { isEndUser } from './frames.js';
import { FollowQuery, targetOf } from './target.js';

class TailQuery implements TailFilter {
  @IsOptional() @IsIn(STATUSES) status?: Status;
  @IsOptional() @Text(256) eventType?: string;
  @IsOptional() @Text(256) source?: string;
  @IsOptional() @Text(1024) correlationId?: string;
  @IsOptional() @Text(1024) bizKey?: string;
  @IsOptional() @Text(256) routeId?: string;
  @IsOptional() @Text(256) agent?: string;
}

export const STREAM = documented({
  method: 'GET',
  path: '/v1/stream',
  summary: 'Follow an event or a correlationId as server-sent events; or upgrade to a WebSocket, which can also send',
  scopes: ['read'],
  token: isEndUser,
  query: FollowQuery,
  responses: [
    [200, 'Server-sent events: chunks, tokens and results.'],
    [204, "The followed event's result has been delivered."],
  ],
});

const TAIL = documented({
  method: 'GET',
  path: '/v1/tail',
  summary: 'Watch events as they end or begin to wait',
  scopes: ['read'],
  query: TailQuery,
  responses: [[200, 'Server-sent events, each with a record.']],
});

/** Any page may read a stream: it is authorised by a token, never by a cookie. */
const CORS = { 'access-control-allow-origin': '*' };
const PREFLIGHT = {
  ...CORS,
  'access-control-allow-headers': 'authorization, last-event-id, cache-control',
  'access-control-max-age': '7200',
};
const HEADERS = {
  ...CORS,
  'content-type': 'text/event-stream; charset=utf-8',
  'cache-control': 'no-store, no-transform',
  'x-accel-buffering': 'no',
};
const RECONNECT_MS = 500;

@Injectable()
export class SseRoutes implements OnModuleInit {
  constructor(
    private readonly adapterHost: HttpAdapterHost,
    private readonly connections: Connections,
    private readonly feed: Feed,
  ) {}

  onModuleInit(): void {
    const fastify = this.adapterHost.httpAdapter.getInstance<FastifyInstance>();
    const options = {
      exposeHeadRoute: false,
      errorHandler: (error: unknown, _request: FastifyRequest, reply: FastifyReply) => sendProblem(reply, error),
      // On refusals too, so that a page can read why.
      onSend: async (_request: FastifyRequest, reply: FastifyReply) => void reply.headers(CORS),
    };
    fastify.get(STREAM.path, options, (request, reply) => this.follow(request, reply));
    fastify.get(TAIL.path, options, (request, reply) => this.tail(request, reply));
    fastify.options(
      STREAM.path,
      { config: { open: true } },
      (_request, reply) => void reply.code(204).headers(PREFLIGHT).send(),
    );
  }

  private follow(request: FastifyRequest, reply: FastifyReply): void {
    const { principal, headers } = request;
    const query = queryOf(FollowQuery, request);
    const after = (headers['last-event-id'] as string | undefined) || query.after;
    const target = targetOf(principal, { ...query, after: after === END ? undefined : after });
    // This is what keeps an EventSource from reconnecting.
    if (after === END) return void reply.code(204).send();
    this.feed.admit();
    const connection = this.open(principal, reply);
    connection.send({ type: 'ready' });
    this.feed.follow(connection, target, { onEnd: () => connection.close() });
  }

  private tail(request: FastifyRequest, reply: FastifyReply): void {
    requireScope(request.principal, ...TAIL.scopes);
    const filter = queryOf(TailQuery, request);
    this.feed.admitTail();
    const connection = this.open(request.principal, reply);
    void this.feed.tail(connection, filter).then(() => connection.send({ type: 'ready' }));
  }

  private open(reader: Principal, reply: FastifyReply): Connection {
    this.connections.admit(reader);
    const { raw } = reply.hijack();
    raw.writeHead(200, HEADERS).write(`retry: ${RECONNECT_MS}\n\n`);
    return this.connections.open(reader, {
      stream: raw,
      write: (frame) =>
        raw.write(
          `${frame.cursor ? `id: ${frame.cursor}\n` : ''}event: ${frame.type}\ndata: ${stringifyJson(frame)}\n\n`,
        ),
      end: () => raw.end(),
    });
  }
}
