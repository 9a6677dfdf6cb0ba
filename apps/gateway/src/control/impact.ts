import { nameOfTarget, type RouteConfig } from '#config';
import type { Snapshot } from '#flows';
import { canonicalJson, parseVerbatim } from '#json';
import { RouteIndex } from '#match';

const EXAMPLES = 5;

interface Destination {
  routeIds: string[];
  agents: string[];
}

/** Events that would go to the same new place from the same old one. */
export interface Shift {
  before: Destination;
  after: Destination;
  count: number;
  eventIds: string[];
}

/** Tallies the events whose routes or agents a change would alter. */
export class Impact {
  private examined = 0;
  private readonly shifts = new Map<string, Shift>();
  private readonly indexes: RouteIndex<RouteConfig>[];

  constructor(before: readonly RouteConfig[], after: readonly RouteConfig[]) {
    this.indexes = [new RouteIndex(before), new RouteIndex(after)];
  }

  add({ flow, payload }: Snapshot): void {
    // A sub-agent's event, or one that could not be read, meets no route.
    if (flow.lineage?.spawn || (flow.error && flow.plans.length === 0 && flow.status !== 'unrouted')) return;
    this.examined++;
    let parsed: unknown;
    const [before, after] = this.indexes.map((index): Destination => {
      const routes = index.match(flow.event, () => (parsed ??= parseVerbatim(payload)));
      return {
        routeIds: routes.map(({ routeId }) => routeId),
        agents: routes.flatMap(({ targets }) => targets.map(nameOfTarget)),
      };
    }) as [Destination, Destination];
    const [from, to] = [canonicalJson(before), canonicalJson(after)];
    if (from === to) return;
    const shift = this.shifts.get(from + to) ?? { before, after, count: 0, eventIds: [] };
    this.shifts.set(from + to, shift);
    if (shift.count++ < EXAMPLES) shift.eventIds.push(flow.event.eventId);
  }

  report(): { examined: number; affected: number; shifts: Shift[] } {
    const shifts = [...this.shifts.values()].sort((a, b) => b.count - a.count);
    return { examined: this.examined, affected: shifts.reduce((sum, { count }) => sum + count, 0), shifts };
  }
}
