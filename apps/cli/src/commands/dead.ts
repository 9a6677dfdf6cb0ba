import { setTimeout as sleep } from 'node:timers/promises';
import type { EventRecord } from '#events';
import { counted, type Replay } from '#views';
import { connect, path, type Client } from '../api/client.js';
import { CommandError, EXIT } from '../errors.js';
import { jsonOption } from '../json-option.js';
import type { ApiOptions, ListOptions } from '../options.js';
import { note, show, showList } from '../terminal/output.js';
import { Progress } from '../terminal/progress.js';
import { clip, time } from '../terminal/text.js';

interface FilterOptions {
  status?: string;
  agent?: string;
  route?: string;
  type?: string;
  code?: string;
  correlationId?: string;
  bizKey?: string;
  since?: number;
  until?: number;
}

interface OrderOptions extends ApiOptions, FilterOptions {
  all?: boolean;
  rate?: number;
  detach?: boolean;
  happened?: boolean;
  resend?: boolean;
  result?: string;
}

const DONE = { replay: 'Replayed', discard: 'Discarded', resolve: 'Resolved' };
type Action = keyof typeof DONE;

function filterOf(options: FilterOptions): Record<string, string | number | undefined> {
  const { status, agent, route, type, code, correlationId, bizKey, since, until } = options;
  return { status, agent, routeId: route, eventType: type, code, correlationId, bizKey, since, until };
}

export async function list(options: ListOptions & FilterOptions): Promise<void> {
  const { limit, cursor } = options;
  showList(
    options,
    await connect(options).list<EventRecord>('/v1/dead-letters', { ...filterOf(options), limit, cursor }),
    {
      EVENT: ({ eventId }) => eventId,
      ACCEPTED: ({ acceptedAt }) => time(acceptedAt),
      STATUS: ({ status }) => status,
      TYPE: ({ eventType }) => eventType && clip(eventType, 40),
      AGENT: ({ runs }) => runs.find(({ status, error }) => error && status !== 'succeeded')?.agent,
      CODE: ({ error }) => error?.code,
      CAUSE: ({ error }) => error && clip(error.message, 80),
    },
    'There are no such dead letters.',
  );
}

function resolutionOf({ happened, resend, result }: OrderOptions): object {
  if (!happened === !resend) throw new CommandError('Say whether the write happened: --happened or --resend.');
  if (result !== undefined && resend) throw new CommandError('--result goes with --happened.');
  return { outcome: happened ? 'happened' : 'resend', result: jsonOption('--result', result) };
}

/** Routers carry the order out, so it would outlive this process: Ctrl-C has to stop it there. */
async function follow(client: Client, given: Replay, verb: string): Promise<Replay> {
  let [order, isInterrupted] = [given, false];
  const interrupt = (): void => void (isInterrupted = true);
  process.once('SIGINT', interrupt);
  const progress = new Progress();
  const at = path`/v1/replays/${order.replayId}`;
  try {
    while (order.status === 'running') {
      progress.update(`${verb} ${order.done} of ${order.total}`);
      await sleep(200);
      order = await (isInterrupted ? client.post<Replay>(`${at}/cancel`) : client.get<Replay>(at));
    }
  } catch (error) {
    throw new CommandError(`${(error as Error).message}\nThe order goes on; GET ${at} shows how far it has come.`);
  } finally {
    progress.clear();
    process.off('SIGINT', interrupt);
  }
  if (order.status === 'cancelled') process.exitCode = isInterrupted ? EXIT.interrupted : EXIT.failed;
  return order;
}

export async function order(action: Action, ids: string[], options: OrderOptions): Promise<void> {
  const filter = filterOf(options);
  const eventIds = [...new Set(ids)];
  if (ids.length === 0 && !options.all && Object.values(filter).every((value) => value === undefined))
    throw new CommandError(`Say which to ${action}: event ids, a filter such as --agent or --code, or --all.`);
  if (ids.length > 0 && options.all) throw new CommandError('Give event ids or --all, not both.');
  const body = {
    eventIds: ids.length > 0 ? eventIds : undefined,
    filter,
    ratePerSec: options.rate,
    ...(action === 'resolve' && resolutionOf(options)),
  };
  const client = connect(options);
  const placed = await client.post<Replay>(`/v1/dead-letters/${action}`, body);
  const last = options.detach ? placed : await follow(client, placed, DONE[action]);
  const { replayId, status, total, done } = last;
  show(options, last, () =>
    status === 'running'
      ? `Replay ${replayId} is under way for ${counted(total, 'event')}.`
      : `${DONE[action]} ${status === 'done' ? counted(done, 'event') : `${done} of ${total}, then stopped`}.`,
  );
  if (total >= eventIds.length) return;
  const wanted = action === 'resolve' ? 'in the manual queue' : 'a dead letter';
  note(`Of the ids given, ${eventIds.length - total} named nothing that is ${wanted} and passes the filter.`);
  process.exitCode = EXIT.failed;
}
