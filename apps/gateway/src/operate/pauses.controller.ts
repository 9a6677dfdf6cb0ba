import { Controller, Param } from '@nestjs/common';
import { didYouMean } from '#config';
import { gateOf, indexKey, MARK, toAll, type GateKind } from '#flows';
import { audit, countMarked, Ledger, liveHosts, pausedGates, setPaused } from '#ledger';
import { HOT, PAUSED_TTL_MS, Platform } from '#platform';
import { requireAllowed, type Principal } from '../http/principal.js';
import { Endpoint, type Operation } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import { wholePage, type Page } from '../http/page.js';
import { Problem } from '../http/problem.js';
import { listOf, object, TEXT, WHOLE } from '../http/schemas.js';

const change = (kind: GateKind, verb: 'pause' | 'resume'): Operation => ({
  method: 'POST',
  path: `/v1/${kind}s/:id/${verb}`,
  summary:
    verb === 'pause' ? `Hold the ${kind}'s work, at no cost in attempts` : `Let the ${kind}'s held work go, gradually`,
  scopes: ['operate'],
  narrowedBy: `${kind}s`,
  responses: [[200, 'Its state.', object({ id: TEXT, paused: { type: 'boolean' } }, ['id', 'paused'])]],
});

const ROUTE = object({ routeId: TEXT, status: { enum: ['up', 'paused'] }, held: WHOLE }, ['routeId', 'status', 'held']);

@Controller()
export class PausesController {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  @Endpoint(change('agent', 'pause'))
  pauseAgent(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.set(caller, 'agent', id, true);
  }

  @Endpoint(change('agent', 'resume'))
  resumeAgent(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.set(caller, 'agent', id, false);
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/routes',
    summary: 'Whether each route is paused, and the work that it holds',
    scopes: ['read'],
    responses: [[200, 'All of them.', listOf(ROUTE)]],
  })
  async routes(): Promise<Page<object>> {
    const { db } = this.ledger;
    const ids = await this.namesOf('route');
    const gates = ids.map((id) => gateOf('route', id));
    const marks = gates.map((gate) => MARK.gate + gate);
    const [paused, held] = await Promise.all([pausedGates(db), countMarked(db, marks)]);
    return wholePage(
      ids.map((routeId, at) => ({ routeId, status: paused.has(gates[at]!) ? 'paused' : 'up', held: held[at] })),
    );
  }

  @Endpoint(change('route', 'pause'))
  pauseRoute(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.set(caller, 'route', id, true);
  }

  @Endpoint(change('route', 'resume'))
  resumeRoute(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.set(caller, 'route', id, false);
  }

  @Endpoint(change('tool', 'pause'))
  pauseTool(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.set(caller, 'tool', id, true);
  }

  @Endpoint(change('tool', 'resume'))
  resumeTool(@Caller() caller: Principal, @Param('id') id: string): Promise<object> {
    return this.set(caller, 'tool', id, false);
  }

  private async set(caller: Principal, kind: GateKind, id: string, paused: boolean): Promise<object> {
    requireAllowed(caller, `${kind}s`, id);
    const gate = gateOf(kind, id);
    const names = await this.namesOf(kind);
    // Something that has left the config can still be resumed.
    if (!names.includes(id) && !(await pausedGates(this.ledger.db)).has(gate)) {
      throw new Problem(404, 'NOT_FOUND', `There is no ${kind} "${indexKey(id)}"${didYouMean(id, names) || '.'}`);
    }
    const all = await this.ledger.transact(async (sql, messages) => {
      await setPaused(sql, gate, paused);
      await audit(sql, { actor: caller.name, action: `${kind}.${paused ? 'pause' : 'resume'}`, target: id });
      messages.push(toAll({ kind: 'changed', what: 'gates' }));
      return pausedGates(sql);
    });
    await this.platform.hot.set([{ key: HOT.paused, value: JSON.stringify([...all]), ttlMs: PAUSED_TTL_MS }]);
    return { id, paused };
  }

  private async namesOf(kind: GateKind): Promise<string[]> {
    const { project, routes, settings } = this.platform;
    if (kind === 'agent') return this.platform.agentNames(await liveHosts(this.ledger.db, settings.leaseMs));
    return kind === 'route' ? routes.map(({ routeId }) => routeId) : project.tools.map(({ toolId }) => toolId);
  }
}
