import type { JSX } from 'preact';
import { counted, type Replay } from '#views';
import { post } from '../api/client.js';
import { parseExact } from '../api/json.js';
import { useGet } from '../api/load.js';
import { Store, useStore } from '../api/store.js';
import { Action } from '../ui/action.js';
import { Badge, Loaded } from '../ui/parts.js';

/** The orders given in this tab that were still running when they were answered. */
const orders = new Store<string[]>([]);

interface RemediesProps {
  status: string;
  selection: { eventIds: string[] } | { filter: object };
  count: number;
}

/** What can be done with one event, or with all of a cause. */
export function Remedies({ status, selection, count }: RemediesProps): JSX.Element | null {
  if (!['dead', 'manual', 'unrouted'].includes(status)) return null;
  const events = counted(count, 'event');
  const order = async (action: string, done: string, rest: object = {}): Promise<string> => {
    const replay = await post<Replay>(`dead-letters/${action}`, { ...selection, ...rest });
    if (replay.status === 'running') orders.set([...orders.value, replay.replayId]);
    return `${counted(replay.total, 'event')} ${replay.status === 'running' ? 'to be ' : ''}${done}.`;
  };
  return (
    <>
      {status === 'manual' && (
        <Action
          label="Resolve"
          tone="primary"
          question={`Did the write happen, for ${events}?`}
          run={({ outcome, result }) =>
            order('resolve', 'resolved', { outcome, result: result ? parseExact(result) : undefined })
          }
        >
          <label class="row">
            <input type="radio" name="outcome" value="happened" required /> It happened: record it and carry on
          </label>
          <label class="row">
            <input type="radio" name="outcome" value="resend" /> It did not: send it again
          </label>
          <label>
            What the write returned, as JSON (optional)
            <input name="result" class="mono" />
          </label>
        </Action>
      )}
      <Action
        label="Replay"
        tone={status === 'manual' ? undefined : 'primary'}
        question={`Replay ${events}?`}
        run={({ rate }) => order('replay', 'replayed', { ratePerSec: rate ? Number(rate) : undefined })}
      >
        <p class="muted">Targets that did not succeed run again. Recorded writes are not repeated.</p>
        {count > 1 && (
          <label>
            Events per second
            <input name="rate" type="number" min="1" defaultValue="100" required />
          </label>
        )}
      </Action>
      {status !== 'unrouted' && (
        <Action label="Discard" tone="danger" question={`Discard ${events}?`} run={() => order('discard', 'discarded')}>
          <p class="muted">A discarded event ends as dropped and cannot be replayed.</p>
        </Action>
      )}
    </>
  );
}

export function Orders(): JSX.Element {
  return (
    <>
      {useStore(orders).map((id) => (
        <Order key={id} id={id} />
      ))}
    </>
  );
}

function Order({ id }: { id: string }): JSX.Element {
  return (
    <Loaded from={useGet<Replay>(`replays/${id}`, 1000)}>
      {({ action, status, done, total }) => (
        <div class="notice row">
          <Badge status={status} /> {action}: {done} of {total}
          <progress aria-label={action} value={done} max={total} />
          {status === 'running' ? (
            <Action label="Stop" run={() => post(`replays/${id}/cancel`).then(() => 'Stopped.')} />
          ) : (
            <button onClick={() => orders.set(orders.value.filter((other) => other !== id))}>Dismiss</button>
          )}
        </div>
      )}
    </Loaded>
  );
}
