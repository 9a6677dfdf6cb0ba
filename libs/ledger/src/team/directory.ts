import { capacityOf, pathOf } from '#commons';
import type { Settings } from '#config';
import { gateOf, type Beat } from '#flows';
import type { Sql } from '#state';
import {
  cardOf,
  isListedUnder,
  membersOf,
  type Card,
  type DirectoryQuery,
  type Member,
  type Presence,
  type ResourceState,
} from '#team';
import { readOutlook } from '../commons/index.js';
import type { Ledger } from '../ledger.js';
import { pausedGates } from '../pauses.js';
import { readClock } from '../sql.js';
import { countAwards, openAwards } from './offers.js';
import { readStandings } from './standings.js';

/** Call it once the beats themselves are recorded. It locks the clock first, as they do, so the two cannot deadlock. */
export async function recordPresences(sql: Sql, beats: readonly Beat[]): Promise<void> {
  const teams = new Map(beats.map(({ host, team }) => [host, team && JSON.stringify(team)]));
  if (![...teams.values()].some(Boolean)) return;
  await sql.query(
    `UPDATE hosts SET team = given.team FROM unnest($1::text[], $2::text[]) given(id, team)
     WHERE (SELECT true FROM beat_clock FOR UPDATE) AND hosts.id = given.id AND hosts.team IS DISTINCT FROM given.team`,
    [[...teams.keys()], [...teams.values()].map((team) => team ?? null)],
  );
}

/** Every agent with a profile that a host has told of, also those that are absent now. */
export async function readMembers(sql: Sql, leaseMs: number): Promise<Member[]> {
  const rows = await sql.query<{ team: string; agents: string; live: boolean }>(
    `SELECT team, agents, seen_at > (SELECT ms - $1 FROM beat_clock) AS live FROM hosts
     WHERE team IS NOT NULL ORDER BY seen_at, id`,
    [leaseMs],
  );
  return membersOf(
    rows.flatMap(({ team, agents, live }) => {
      const served = new Set(live ? (JSON.parse(agents) as string[]) : []);
      return (JSON.parse(team) as Presence[]).map((presence) => ({ presence, live: served.has(presence.agent) }));
    }),
  );
}

/** How any resource stands now. */
export async function readResourceStates(
  sql: Sql,
  { resources }: Settings,
): Promise<(resource: string) => ResourceState> {
  const outlook = await readOutlook(sql);
  return (resource) => {
    const path = pathOf(resource);
    return { free: outlook.free(path, capacityOf(resources, path)), holders: outlook.holders(path) };
  };
}

/** Cards made and signed now, by name. */
export async function readCards({ db, keys }: Ledger, settings: Settings, query: DirectoryQuery): Promise<Card[]> {
  const members = (await readMembers(db, settings.leaseMs)).filter(({ agent, profile }) =>
    isListedUnder(agent, profile, query),
  );
  if (members.length === 0) return [];
  const capabilities = members.flatMap(({ profile }) => profile.capabilities ?? []);
  const [nowMs, paused, awards, standings, stateOf] = await Promise.all([
    readClock(db),
    pausedGates(db),
    openAwards(db),
    readStandings(db, capabilities, settings.team.halfLifeSec),
    readResourceStates(db, settings),
  ]);
  return members
    .map((member) =>
      cardOf(member, {
        nowMs,
        standings,
        stateOf,
        paused: paused.has(gateOf('agent', member.agent)),
        awards: countAwards(awards, member.agent),
      }),
    )
    .filter(({ room }) => query.hasRoom === undefined || query.hasRoom === room > 0)
    .map((card) => keys.cards.sign(card));
}
