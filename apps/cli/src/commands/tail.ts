import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { EventRecord } from '#events';
import { linesOf, parseVerbatim } from '#json';
import { duration } from '#views';
import { ApiError, connect, NoAnswerError } from '../api/client.js';
import type { ApiOptions } from '../options.js';
import { note, print, printJson } from '../terminal/output.js';
import { clip, time } from '../terminal/text.js';

export interface TailOptions extends ApiOptions {
  status?: string;
  type?: string;
  source?: string;
  correlationId?: string;
  bizKey?: string;
  route?: string;
  agent?: string;
  count?: number;
}

interface Frame {
  type: string;
  record: EventRecord;
}

const RECONNECT_MS = 1000;

/** Prints events as they end or begin to wait. Once it has been connected, it outlasts a gateway's restart. */
export async function tail(options: TailOptions): Promise<void> {
  const { status, type: eventType, source, correlationId, bizKey, route: routeId, agent } = options;
  const query = { status, eventType, source, correlationId, bizKey, routeId, agent };
  let left = options.count ?? Infinity;
  for (let response = await connect(options).open('GET', '/v1/tail', { query }); ;) {
    for await (const { type, record } of framesOf(response)) {
      if (type === 'ready') note('Waiting for events.');
      if (type !== 'record') continue;
      if (options.json) printJson(record, 0);
      else print(lineOf(record));
      if (--left === 0) return;
      // A slow pipe then has the gateway cut the stream, rather than this process grow.
      if (process.stdout.writableNeedDrain) await new Promise((resolve) => process.stdout.once('drain', resolve));
    }
    note('The stream broke off. Reconnecting; events that end meanwhile are not shown.');
    response = await reopen(() => connect(options).open('GET', '/v1/tail', { query }));
  }
}

async function reopen(open: () => Promise<IncomingMessage>): Promise<IncomingMessage> {
  for (;;) {
    try {
      return await sleep(RECONNECT_MS).then(open);
    } catch (error) {
      if (!(error instanceof NoAnswerError || (error instanceof ApiError && error.problem.status >= 429))) throw error;
    }
  }
}

/** Ends when the connection does, however that happens. */
async function* framesOf(response: IncomingMessage): AsyncGenerator<Frame> {
  try {
    for await (const line of linesOf(response))
      if (line.startsWith('data: ')) yield parseVerbatim(line.slice(6)) as Frame;
  } catch (error) {
    if (!response.errored) throw error;
  }
}

function lineOf({
  eventId,
  eventType,
  source,
  status,
  acceptedAt,
  runs,
  timeline,
  error,
  waitingOn,
}: EventRecord): string {
  const at = Math.max(...timeline.map(({ startedAt, endedAt }) => endedAt ?? startedAt));
  const cause = waitingOn
    ? `on ${waitingOn.reason} ${waitingOn.target ?? ''}`.trim()
    : error && clip(`${error.code}: ${error.message}`);
  const agents = runs.map(({ agent }) => agent).join(',');
  return [time(at), eventId, status.padEnd(9), `${eventType} from ${source}`, agents, duration(at - acceptedAt), cause]
    .filter(Boolean)
    .join('  ');
}
