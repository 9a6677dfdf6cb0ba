import type { JSX } from 'preact';
import type { EventRecord } from '#events';
import { duration } from '#views';
import { call } from '../api/client.js';
import { useLoad } from '../api/load.js';
import { amount } from '../ui/format.js';
import { Card } from '../ui/parts.js';

const MEASURES = [
  ['Running time', 'runMs', 'deadlineMs', duration],
  ['Tool calls', 'toolCalls', 'maxToolCalls', amount],
  ['Tokens', 'tokens', 'maxTokens', amount],
  ['Cost', 'costUsd', 'maxCostUsd', (usd: number) => `$${amount(usd)}`],
] as const;

/** A record does not carry its limits, so they are those that its route has now. */
export function Budget({ used, routeId }: Pick<EventRecord, 'used' | 'routeId'>): JSX.Element {
  const route = useLoad<{ budget?: Record<string, number> }>(`route ${routeId}`, async (signal) =>
    routeId ? call(`config/routes/${encodeURIComponent(routeId)}`, { signal }) : {},
  );
  const limits = route.data?.budget;
  return (
    <Card title="Budget used" aside={limits && "of the route's present limits"}>
      <div class="budget">
        {MEASURES.map(([name, measure, limitName, format]) => {
          const [value, limit] = [used?.[measure] ?? 0, limits?.[limitName]];
          return (
            <div>
              <p class="muted">{name}</p>
              <p class="figure">
                {format(value)} {typeof limit === 'number' && <small>of {format(limit)}</small>}
              </p>
              {typeof limit === 'number' && <progress aria-label={name} value={value} max={limit} />}
            </div>
          );
        })}
      </div>
    </Card>
  );
}
