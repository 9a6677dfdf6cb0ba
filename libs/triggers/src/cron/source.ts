import type { CronTrigger, SourceConfig } from '#config';

const DEFAULT_INTERVAL_SEC = 3600;
/** A trigger in the settings cannot have a colon in its id. */
const PREFIX = 'source:';

/** The cron trigger that collects a web source. */
export function triggerOfSource({ name, schedule, intervalSec, timezone }: SourceConfig): CronTrigger {
  const triggerId = PREFIX + name;
  if (schedule) return { triggerId, type: 'cron', schedule, ...(timezone && { timezone }) };
  return { triggerId, type: 'cron', schedule: `@every ${intervalSec ?? DEFAULT_INTERVAL_SEC}s` };
}

/** The name of the web source that a trigger collects, if it does. */
export const sourceOfTrigger = (triggerId: string): string | undefined =>
  triggerId.startsWith(PREFIX) ? triggerId.slice(PREFIX.length) : undefined;
