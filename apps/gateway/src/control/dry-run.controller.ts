import { Controller } from '@nestjs/common';
import { IsArray, IsObject, IsOptional } from 'class-validator';
import { diffRoutes, nameOfTarget, Whole } from '#config';
import { readEvent } from '#events';
import { parseVerbatim } from '#json';
import { Ledger, listRecords } from '#ledger';
import { explainRoutes } from '#match';
import { Platform } from '#platform';
import { Endpoint, Input } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import { requireScope, type Principal } from '../http/principal.js';
import { array, object, TEXT, WHOLE } from '../http/schemas.js';
import { Impact } from './impact.js';
import { readRoutes, RouteChanges } from './route-changes.js';
import { DIFF, FLAG } from './schemas.js';

const DEFAULT_LAST = 1000;
const PAGE = 500;

class ExplainBody {
  @IsObject() event!: object;
  /** Default those in force. */
  @IsOptional() @IsArray() routes?: unknown[];
}

class DryRunBody {
  @IsArray() routes!: unknown[];
  /** How many of the newest events to try. */
  @IsOptional() @Whole(0, 10_000) last?: number;
}

const DESTINATION = object({ routeIds: array(TEXT), agents: array(TEXT) });
const SHIFT = object({ before: DESTINATION, after: DESTINATION, count: WHOLE, eventIds: array(TEXT) });
const VERDICT = object({ routeId: TEXT, taken: FLAG, agents: array(TEXT), reason: TEXT }, ['routeId', 'taken']);

@Controller()
export class DryRunController {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly changes: RouteChanges,
  ) {}

  @Endpoint({
    method: 'POST',
    path: '/v1/config/explain',
    summary: 'Which routes an event would take, and why it would not take each other. Nothing runs',
    scopes: ['read', 'configure'],
    body: ExplainBody,
    responses: [[200, 'In the order of trial.', object({ routeIds: array(TEXT), routes: array(VERDICT) })]],
  })
  explain(@Input() body: ExplainBody): object {
    const routes = body.routes ? readRoutes({ routes: body.routes }) : this.platform.routes;
    const { event, payload } = readEvent(body.event, { eventId: '', occurredAt: 0 }, this.platform.settings.limits);
    const eventWith = (text: string): object => ({ ...event, payload: parseVerbatim(text) });
    const shown = eventWith(this.platform.mask.within(payload)(payload));
    const verdicts = explainRoutes(routes, eventWith(payload), shown).map(({ route, reason }) => ({
      routeId: route.routeId,
      taken: reason === undefined,
      agents: route.targets.map(nameOfTarget),
      reason,
    }));
    return { routeIds: verdicts.filter(({ taken }) => taken).map(({ routeId }) => routeId), routes: verdicts };
  }

  @Endpoint({
    method: 'POST',
    path: '/v1/config/dry-run',
    summary: 'Check a change to the routes, and show where it would have sent the last events. Nothing is stored',
    scopes: ['read', 'configure'],
    body: DryRunBody,
    responses: [
      [
        200,
        'Compared with the revision in force.',
        object({
          revision: WHOLE,
          diff: DIFF,
          warnings: array(TEXT),
          examined: WHOLE,
          affected: WHOLE,
          shifts: array(SHIFT),
        }),
      ],
    ],
  })
  async dryRun(@Caller() caller: Principal, @Input() body: DryRunBody): Promise<object> {
    const last = body.last ?? (caller.scopes.includes('read') ? DEFAULT_LAST : 0);
    // Which tests an event passes gives its payload away.
    if (last > 0) requireScope(caller, 'read');
    const routes = readRoutes({ routes: body.routes });
    const latest = await this.changes.latest();
    const warnings = this.changes.check(caller, latest, routes, await this.changes.hosts());
    const impact = new Impact(latest.routes, routes);
    for (let left = last, beforeId: string | undefined; left > 0;) {
      const limit = Math.min(left, PAGE);
      const filter = { beforeId, origins: caller.sources };
      const { snapshots, more } = await listRecords(this.ledger.db, filter, { limit, order: 'DESC' });
      for (const snapshot of snapshots) impact.add(this.platform.mask.snapshot(snapshot));
      beforeId = snapshots.at(-1)?.flow.id;
      left = more ? left - snapshots.length : 0;
    }
    return { revision: latest.revision, diff: diffRoutes(latest.routes, routes), warnings, ...impact.report() };
  }
}
