import { hasEnded } from '#events';
import { connect } from '../api/client.js';
import { EXIT } from '../errors.js';
import type { ApiOptions } from '../options.js';
import { show } from '../terminal/output.js';
import { familyOf, lookUntil, recordOf, type Family } from '../trace/family.js';
import { timelineOf } from '../trace/timeline.js';

const allEnded = ({ status, children }: Family): boolean => hasEnded(status) && children.every(allEnded);

export async function trace(eventId: string, options: ApiOptions & { wait?: number; limit: number }): Promise<void> {
  const client = connect(options);
  const look = async (): Promise<Family> => familyOf(client, await recordOf(client, eventId), options.limit);
  const family = await lookUntil(options.wait ?? 0, look, allEnded);
  show(options, family, () => timelineOf(family));
  if (options.wait !== undefined && !allEnded(family)) process.exitCode = EXIT.unfinished;
}
