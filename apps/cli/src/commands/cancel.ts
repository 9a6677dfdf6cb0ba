import type { EventRecord } from '#events';
import { connect, path } from '../api/client.js';
import { EXIT } from '../errors.js';
import type { ApiOptions } from '../options.js';
import { show } from '../terminal/output.js';

export async function cancel(eventId: string, options: ApiOptions): Promise<void> {
  const record = await connect(options).post<EventRecord>(path`/v1/events/${eventId}/cancel`);
  if (record.status === 'cancelled') return show(options, record, () => `Cancelled ${eventId}.`);
  const isOver = (await import('#events')).hasEnded(record.status);
  show(options, record, () =>
    isOver
      ? `${eventId} ended as ${record.status} before it could be cancelled.`
      : `${eventId} is still ${record.status}; the cancellation is stored and has yet to take effect.`,
  );
  process.exitCode = isOver ? EXIT.failed : EXIT.unfinished;
}
