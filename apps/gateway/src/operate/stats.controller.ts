import { Controller, Res } from '@nestjs/common';
import { IsOptional } from 'class-validator';
import type { FastifyReply } from 'fastify';
import { Whole } from '#config';
import { Ledger, liveHosts, readStats } from '#ledger';
import { Health, Platform } from '#platform';
import { METRICS_TYPE, statsOf, stepsOf, type Stats } from '#telemetry';
import { Endpoint, Input } from '../http/endpoint.js';
import { array, object, WHOLE } from '../http/schemas.js';

class StatsQuery {
  /** Default 15. */
  @IsOptional() @Whole(5, 1440) minutes?: number;
}

const lines = (...names: string[]): object =>
  object(Object.fromEntries(names.map((name) => [name, array({ type: ['number', 'null'] })])), names);

const STATS = object({
  stepMs: WHOLE,
  times: array(WHOLE),
  events: lines('accepted', 'duplicates', 'unrouted', 'deadLetters', 'redeliveries'),
  agents: { type: 'object', additionalProperties: lines('runs', 'errors', 'p50Ms', 'p99Ms', 'backlog') },
  tools: { type: 'object', additionalProperties: lines('calls', 'errors', 'p50Ms', 'p99Ms', 'backlog') },
});

@Controller()
export class StatsController {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly health: Health,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/stats',
    summary: 'Counts, latencies and backlog over time, summed over all replicas',
    scopes: ['read'],
    query: StatsQuery,
    responses: [[200, 'One entry per step in each list, null where unknown.', STATS]],
  })
  async stats(@Input() { minutes = 15 }: StatsQuery): Promise<Stats> {
    const { platform } = this;
    const { db } = this.ledger;
    const steps = stepsOf(minutes, Date.now());
    return statsOf(steps, await readStats(db, steps.stepMs, steps.times[0]!), {
      agents: platform.agentNames(await liveHosts(db, platform.settings.leaseMs)),
      tools: platform.project.tools.map(({ toolId }) => toolId),
    });
  }

  @Endpoint({
    method: 'GET',
    path: '/metrics',
    summary: "This process's metrics",
    scopes: [],
    responses: [[200, "Prometheus's text format."]],
  })
  async metrics(@Res() reply: FastifyReply): Promise<void> {
    const text = await this.health.metrics();
    void reply.type(METRICS_TYPE).send(Buffer.from(text));
  }
}
