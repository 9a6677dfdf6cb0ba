import { MAX_CORRELATED, type Chain, type ChainLink } from '#commons';
import { indexKey, type Flow } from '#flows';
import type { Sql } from '#state';
import { rowsOf } from '../sql.js';
import { entryOf, type EntryRow } from './entries.js';

const MAX_LINKS = 50;
const MAX_ENTRIES_PER_LINK = 20;

type Lead = Pick<ChainLink, 'eventId' | 'depth' | 'causeOf' | 'verified'>;

/** What the ledger has of one event. Entries keep their event's ancestors, so a chain outlives history. */
interface Found {
  id: string;
  flow: string | null;
  entries: (EntryRow & { ancestors: string | null })[] | null;
}

const recordBy = (columns: string, condition: string): string =>
  ['flows', 'history'].map((table) => `SELECT ${columns} FROM ${table} WHERE ${condition}`).join(' UNION ALL ');

const LOOK_UP = `
  SELECT event.id,
    (${recordBy('flow', 'id = event.id')} LIMIT 1) AS flow,
    (SELECT json_agg(latest ORDER BY id) FROM (
       SELECT id, entry, ancestors FROM memory WHERE event_id = event.id ORDER BY id DESC LIMIT ${MAX_ENTRIES_PER_LINK + 1}
     ) latest) AS entries
  FROM unnest($1::text[]) WITH ORDINALITY given(name, n), LATERAL (
    SELECT coalesce(
      (SELECT event_id FROM memory WHERE alias = name LIMIT 1),
      (SELECT max(id) FROM (${recordBy('id', `alias = name AND status <> 'duplicate'`)} OFFSET 0) named),
      name
    ) COLLATE "C" AS id OFFSET 0
  ) event ORDER BY n`;

/**
 * Walks back from an event, to its ancestors and to the events that entries call related, a statement for each step.
 * `ancestors` are those of an event that may still be on the bus alone. Empty if nothing is known of the event.
 */
export async function walkChain(sql: Sql, eventId: string, ancestors?: readonly string[]): Promise<Chain> {
  const links = new Map<string, ChainLink>();
  let truncated = false;
  let leads: Lead[] = [{ eventId, depth: 0, verified: true }];
  while (leads.length > 0 && links.size < MAX_LINKS) {
    const taken = leads.splice(0, MAX_LINKS - links.size);
    const found = await sql.query<Found>(LOOK_UP, [taken.map((lead) => indexKey(lead.eventId))]);
    for (const [index, lead] of taken.entries()) {
      const { id, flow: text, entries: rows } = found[index]!;
      if (links.has(id)) continue;
      if (lead.depth === 0 && !text && !rows && !ancestors) return { links: [], truncated };
      const flow = text ? (JSON.parse(text) as Flow) : undefined;
      const entries = (rows ?? []).slice(-MAX_ENTRIES_PER_LINK).map(entryOf);
      truncated ||= entries.length < (rows?.length ?? 0);
      const shownId = flow?.event.eventId ?? entries[0]?.eventId ?? lead.eventId;
      links.set(id, { ...lead, eventId: shownId, eventType: flow?.event.eventType, status: flow?.status, entries });

      const next = (cause: string, steps: number, verified: boolean): Lead => ({
        eventId: cause,
        depth: lead.depth + steps,
        causeOf: shownId,
        verified,
      });
      const above =
        flow?.lineage?.ancestors ?? rows?.[0]?.ancestors?.split(',') ?? (lead.depth ? [] : (ancestors ?? []));
      // All ancestors are taken at once and first, so that none is met by way of `related` and left unverified.
      const lineage = [...above].reverse().map((ancestor, steps) => next(ancestor, steps + 1, lead.verified));
      const related = [...new Set(entries.flatMap((entry) => entry.related ?? []))];
      leads.push(...lineage, ...related.map((cause) => next(cause, 1, false)));
    }
    leads = leads.filter((lead) => !links.has(lead.eventId));
  }
  return { links: inLine(links), truncated: truncated || leads.length > 0 };
}

/** Nearest first, and each ancestor as the cause of the next one rather than of the event that named them all. */
function inLine(links: ReadonlyMap<string, ChainLink>): ChainLink[] {
  const sorted = [...links.values()].sort((a, b) => a.depth - b.depth);
  const lineage = sorted.filter(({ verified }) => verified);
  lineage.slice(1).forEach((link, index) => (link.causeOf = lineage[index]!.eventId));
  return sorted;
}

export interface Conversation {
  correlationId: string;
  beforeId: string;
}

const CONVERSATIONS = rowsOf<Conversation>({
  correlation: ['text', ({ correlationId }) => indexKey(correlationId)],
  before_id: ['text', ({ beforeId }) => beforeId],
});
const MAX_SEARCHED = 500;

/** For each, the earlier events that came from outside and succeeded, oldest first. No agent can make one of those. */
export async function correlatedEvents(sql: Sql, conversations: readonly Conversation[]): Promise<string[][]> {
  if (conversations.length === 0) return [];
  const rows = await sql.query<{ ids: string[] }>(
    `SELECT ARRAY(
       SELECT id FROM (
         SELECT id, status, flow FROM history WHERE correlation_id = correlation AND id < before_id
         ORDER BY id DESC LIMIT ${MAX_SEARCHED}
       ) earlier WHERE status = 'succeeded' AND strpos(flow, '"lineage":{') = 0 ORDER BY id DESC LIMIT ${MAX_CORRELATED}
     ) AS ids FROM ${CONVERSATIONS.from} ORDER BY n`,
    CONVERSATIONS.parameters(conversations),
  );
  return rows.map(({ ids }) => ids.reverse());
}
