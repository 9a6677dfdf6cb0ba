import { Loop } from '#support';
import type { Client } from './client.js';
import type { WriteArgs } from './job.js';

const POLL_MS = 700;

/** Stands for the person who confirms calls, and clicks twice. `onApprove` is told before the request leaves. */
export function startApprover(client: Client, onApprove?: (key: string) => void): Loop {
  const loop = new Loop('decide confirmations', async () => {
    for await (const page of client.pages<{ id: string; args: WriteArgs }>('/v1/confirmations?status=pending')) {
      const decisions = page.flatMap(({ id, args: { key, approve } }) => {
        if (approve) onApprove?.(key);
        const path = `/v1/confirmations/${id}/${approve ? 'approve' : 'reject'}`;
        return [client.request('POST', path, {}), client.request('POST', path, {})];
      });
      await Promise.all(decisions);
    }
    return POLL_MS;
  });
  loop.start();
  return loop;
}
