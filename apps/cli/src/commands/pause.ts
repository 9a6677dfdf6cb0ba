import { connect, path } from '../api/client.js';
import type { ApiOptions } from '../options.js';
import { show } from '../terminal/output.js';

export async function pause(verb: 'pause' | 'resume', kind: string, id: string, options: ApiOptions): Promise<void> {
  const state = await connect(options).post(path`/v1/${kind}s/${id}/${verb}`);
  show(options, state, () =>
    verb === 'pause' ? `Paused ${kind} ${id}; its work is held until you resume it.` : `Resumed ${kind} ${id}.`,
  );
}
