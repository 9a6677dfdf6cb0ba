import { canonicalJson, valueAt } from '#json';
import { anchorsOf, entryOf } from './anchors.js';
import { allHold, conditionsOf, type Condition } from './conditions.js';
import { FieldIndex } from './field-index.js';
import type { Routable } from './types.js';

interface Entry {
  /** The route's place in the order of trial. */
  rank: number;
  stops: boolean;
  onPayload: Condition[];
}

/** The routes that ask the same of `eventType` and `source`. */
interface Group {
  onHead: Condition[];
  headOnly: Entry[];
  byPayload: FieldIndex<Entry>;
  firstPayloadRank: number;
}

/** Highest priority first, then the order given. */
export function inTrialOrder<R extends Routable>(routes: readonly R[]): R[] {
  return routes.toSorted((a, b) => (b.priority ?? 0) - (a.priority ?? 0));
}

function groupOf(onHead: Condition[], entries: Entry[]): Group {
  const reading = entries.filter((entry) => entry.onPayload.length > 0);
  return {
    onHead,
    headOnly: entries.filter((entry) => entry.onPayload.length === 0),
    byPayload: new FieldIndex(reading.map((item) => ({ item, anchors: anchorsOf(item.onPayload) }))),
    firstPayloadRank: reading[0]?.rank ?? Infinity,
  };
}

/** Adds the ranks that match before `lastRank`, and returns the rank of the first route that ends the search. */
function collect(entries: readonly Entry[], payload: unknown, ranks: number[], lastRank: number): number {
  for (const { rank, stops, onPayload } of entries) {
    if (rank > lastRank) break;
    if (!allHold(onPayload, payload)) continue;
    ranks.push(rank);
    if (stops) return rank;
  }
  return lastRank;
}

export class RouteIndex<R extends Routable> {
  private readonly routes: R[];
  private readonly groups: FieldIndex<Group>;

  constructor(routes: readonly R[]) {
    this.routes = inTrialOrder(routes);
    const byHead = new Map<string, { onHead: Condition[]; entries: Entry[] }>();
    for (const [rank, route] of this.routes.entries()) {
      const { eventType = {}, source = {}, payload = {} } = route.matchWhen;
      const head = { eventType, source };
      const { entries } = entryOf(byHead, canonicalJson(head), () => ({ onHead: conditionsOf(head), entries: [] }));
      entries.push({ rank, stops: !route.continue, onPayload: conditionsOf(payload) });
    }
    this.groups = new FieldIndex(
      [...byHead.values()].map(({ onHead, entries }) => ({
        item: groupOf(onHead, entries),
        anchors: anchorsOf(onHead),
      })),
    );
  }

  /** The routes that the event takes. `payload` is called at most once, and only if the answer depends on it. */
  match(head: { eventType: string; source: string }, payload: () => unknown): R[] {
    const ranks: number[] = [];
    const reading: Group[] = [];
    let lastRank = this.routes.length;
    for (const groups of this.groups.candidates((path) => valueAt(head, path))) {
      for (const group of groups) {
        if (!allHold(group.onHead, head)) continue;
        lastRank = collect(group.headOnly, undefined, ranks, lastRank);
        if (group.firstPayloadRank < lastRank) reading.push(group);
      }
    }
    let read: { value: unknown } | undefined;
    for (const group of reading) {
      if (group.firstPayloadRank > lastRank) continue;
      const { value } = (read ??= { value: payload() });
      for (const entries of group.byPayload.candidates((path) => valueAt(value, path))) {
        lastRank = collect(entries, value, ranks, lastRank);
      }
    }
    const taken = ranks.length > 1 ? ranks.filter((rank) => rank <= lastRank).sort((a, b) => a - b) : ranks;
    return taken.map((rank) => this.routes[rank]!);
  }
}
