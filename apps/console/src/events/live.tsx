import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { EventRecord } from '#events';
import { readTail } from '../api/tail.js';
import { Badge, Empty, Failure } from '../ui/parts.js';
import { EventTable } from './event-table.js';

const KEPT = 100;
const DRAW_MS = 250;
const RECONNECT_MS = 2000;

export function Live({ filter }: { filter: string }): JSX.Element {
  const [records, setRecords] = useState<EventRecord[]>([]);
  const [state, setState] = useState<{ status: string; error?: Error }>({ status: 'connecting' });
  const [isPaused, setPaused] = useState(false);
  useEffect(() => {
    if (isPaused) return;
    const stop = new AbortController();
    let kept = records;
    let retry: number | undefined;
    // Drawn on a timer, so that a busy install does not redraw the table for every event.
    const draw = setInterval(() => setRecords(kept), DRAW_MS);
    const connect = async (): Promise<void> => {
      const error = await readTail(filter, stop.signal, {
        ready: () => setState({ status: 'live' }),
        record: (record) =>
          (kept = [record, ...kept.filter(({ eventId }) => eventId !== record.eventId)].slice(0, KEPT)),
      }).catch((failure: Error) => failure);
      if (stop.signal.aborted) return;
      setState({ status: 'reconnecting', error: error ?? undefined });
      retry = window.setTimeout(() => void connect(), RECONNECT_MS);
    };
    setState({ status: 'connecting' });
    void connect();
    return () => {
      stop.abort();
      clearInterval(draw);
      clearTimeout(retry);
    };
  }, [filter, isPaused]);
  return (
    <>
      <div class="row">
        <Badge status={isPaused ? 'paused' : state.status} />
        <button onClick={() => setPaused(!isPaused)}>{isPaused ? 'Resume' : 'Pause'}</button>
        <span class="muted">The latest {KEPT}. What happens during a pause or a break is not shown.</span>
      </div>
      {state.error && <Failure error={state.error} />}
      {records.length > 0 ? (
        <EventTable records={records} />
      ) : (
        <Empty>Events appear here as they end or begin to wait.</Empty>
      )}
    </>
  );
}
