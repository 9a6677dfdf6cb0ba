import type { Settings } from '#config';
import { originOf, type Accepted } from '#flows';

/** A sender picks its own keys, so a session also goes by the source, which an API key can be held to. */
export function sessionNameOf(flow: Accepted, groups: Settings['sessionGroups']): string | undefined {
  const key = flow.event.orderKey ?? flow.event.correlationId;
  if (key === undefined) return undefined;
  const origin = originOf(flow);
  const [group] = Object.entries(groups).find(([, { sources }]) => sources.includes(origin)) ?? [];
  return JSON.stringify(group === undefined ? ['source', origin, key] : ['group', group, key]);
}
