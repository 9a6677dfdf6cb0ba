import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { readJson } from '#events';
import { isJsonObject } from '#json';
import { Platform } from '#platform';
import { MAX_BATCH_ITEMS, MAX_COMMAND_BYTES } from '#runtime';
import { ApiKeys, requireAllowed, requireScope } from '../http/api-keys.js';
import { documented, type Operation } from '../http/endpoint.js';
import { textOf } from '../http/input.js';
import { invalid, sendProblem } from '../http/problem.js';
import { object } from '../http/schemas.js';
import { readCommand, readLeaseRequest } from './commands.js';
import { RemoteAgents } from './remote-agents.js';
import { AGAIN, refusal, type Reply } from './reply.js';
import { ACTIONS, ANSWER, ASKS, BATCH, BODIES, LEASE_REQUEST, TASKS } from './schemas.js';

const operation = (path: string, summary: string, body: object, responses: Operation['responses']): Operation =>
  documented({
    method: 'POST',
    path: `/v1/agents/:id/leases${path}`,
    summary,
    scopes: ['execute'],
    body: { 'application/json': body },
    responses,
  });

const aboutLease = (action: string, summary: string, body: object, answer = object({})): Operation =>
  operation(`/:lease/${action}`, summary, body, [
    [200, 'Done.', answer],
    [202, 'Not answered yet: send the same request again.', object({})],
  ]);

const LEASE = operation('', "Wait for a remote agent's tasks", LEASE_REQUEST, [
  [200, 'None if the time ran out.', TASKS],
]);
const COMMANDS = {
  heartbeat: aboutLease('heartbeat', 'Keep a lease', BODIES.heartbeat),
  ask: aboutLease('ask', 'Call a tool, or anything else that ctx offers', { oneOf: [...ASKS.values()] }, ANSWER),
  report: aboutLease('report', 'End a run with its result', BODIES.report),
  release: aboutLease('release', 'Give a run back without spending an attempt', BODIES.release),
};
const MANY = operation('/batch', 'Send many requests about leases', BATCH, [
  [200, 'NDJSON: a line of { index, status, body } for each item, as soon as it is answered.'],
]);

/** While this much of a batch's answer is unread, further items are told to come again. */
const MAX_UNREAD_LENGTH = 16 * 2 ** 20;

type Handler = (agent: string, body: unknown, request: FastifyRequest, reply: FastifyReply) => Promise<void>;

/** The protocol of remote executors. It goes straight to Fastify, as ingest does, since every run passes through it. */
@Injectable()
export class RemoteRoutes implements OnModuleInit {
  /** The lease requests that are waiting, with their keys' ids. */
  private readonly polls = new Map<AbortController, string | undefined>();

  constructor(
    private readonly platform: Platform,
    private readonly adapterHost: HttpAdapterHost,
    private readonly agents: RemoteAgents,
    keys: ApiKeys,
  ) {
    keys.onRevoke((revoked) => this.polls.forEach((keyId, poll) => keyId === revoked && poll.abort()));
  }

  onModuleInit(): void {
    this.route(LEASE, 2 ** 20, (...call) => this.lease(...call));
    this.route(MANY, 4 * MAX_COMMAND_BYTES, (agent, body, _request, reply) => this.many(agent, body, reply));
    for (const action of ACTIONS) {
      // Twice the limit, since many encoders escape whatever is not ASCII.
      this.route(COMMANDS[action], 2 * MAX_COMMAND_BYTES, async (agent, body, { params }, reply) => {
        const { lease } = params as { lease: string };
        send(reply, await this.agents.command(agent, lease, readCommand(action, body, false)));
      });
    }
  }

  private route({ path, scopes }: Operation, bodyLimit: number, handle: Handler): void {
    const errorHandler = (error: unknown, _request: FastifyRequest, reply: FastifyReply): void =>
      sendProblem(reply, error);
    this.adapterHost.httpAdapter
      .getInstance<FastifyInstance>()
      .post(path, { bodyLimit, errorHandler }, (request, reply) => {
        const { id: agent } = request.params as { id: string };
        requireScope(request.principal, ...scopes);
        requireAllowed(request.principal, 'agents', agent);
        const body = readJson(textOf(request.body).trim() || '{}', this.platform.settings.limits);
        handle(agent, body, request, reply).catch((error: unknown) => sendProblem(reply, error));
      });
  }

  private async lease(agent: string, body: unknown, { principal }: FastifyRequest, reply: FastifyReply): Promise<void> {
    const poll = new AbortController();
    this.polls.set(poll, principal.keyId);
    reply.raw.once('close', () => reply.raw.writableEnded || poll.abort());
    try {
      const leased = await this.agents.lease(agent, readLeaseRequest(body), poll.signal);
      send(reply, { status: 200, body: `{"tasks":[${leased.map(({ task }) => task).join(',')}]}` });
    } finally {
      this.polls.delete(poll);
    }
  }

  private async many(agent: string, items: unknown, reply: FastifyReply): Promise<void> {
    if (!Array.isArray(items) || items.length > MAX_BATCH_ITEMS)
      throw invalid('body', `must be a list of at most ${MAX_BATCH_ITEMS} items.`);
    const { raw } = reply.hijack();
    raw.writeHead(200, { 'content-type': 'application/x-ndjson', 'x-accel-buffering': 'no' });
    let lines = '';
    const flush = (): void => {
      if (lines) raw.write(lines);
      lines = '';
    };
    await Promise.all(
      items.map(async (item: unknown, index) => {
        const answer = await this.one(agent, item).catch(refusal);
        const { status, body } = raw.writableLength + lines.length > MAX_UNREAD_LENGTH ? AGAIN : answer;
        if (!lines) setImmediate(flush);
        lines += `{"index":${index},"status":${status},"body":${body}}\n`;
      }),
    );
    raw.end(lines);
    lines = '';
  }

  private async one(agent: string, item: unknown): Promise<Reply> {
    const { lease, action, ...body } = isJsonObject(item) ? item : { lease: undefined, action: undefined };
    if (typeof lease !== 'string') throw invalid('lease', 'is required.');
    return this.agents.command(agent, lease, readCommand(action, body, true));
  }
}

function send(reply: FastifyReply, { status, body }: Reply): void {
  void reply
    .code(status)
    .type(status < 400 ? 'application/json; charset=utf-8' : 'application/problem+json')
    .send(Buffer.from(body));
}
