import type { JsonObject } from '#json';
import { counted } from '#views';
import { connect, type Client } from '../api/client.js';
import { CommandError, EXIT } from '../errors.js';
import { jsonOption } from '../json-option.js';
import type { ApiOptions } from '../options.js';
import { readEntries, type Entry } from '../send/input.js';
import type { Receipt } from '../send/sender.js';
import { openSource } from '../send/source.js';
import { Upload } from '../send/upload.js';
import { note, print, printJson, show } from '../terminal/output.js';
import { familyOf, lookUntil, recordOf } from '../trace/family.js';
import { timelineOf } from '../trace/timeline.js';

interface SendOptions extends ApiOptions {
  type?: string;
  source?: string;
  payload?: string;
  eventId?: string;
  bizKey?: string;
  correlationId?: string;
  orderKey?: string;
  priority?: string;
  deliverAt?: string;
  wait?: number;
  idempotencyKey?: string;
  retryFor: number;
}

const MAX_CHILDREN = 50;

function fieldsOf(options: SendOptions): JsonObject {
  const { type, source, payload, eventId, bizKey, correlationId, orderKey, priority, deliverAt = '' } = options;
  return {
    eventType: type,
    source: source ?? (type === undefined ? undefined : 'cli'),
    payload: jsonOption('--payload', payload),
    eventId,
    bizKey,
    correlationId,
    orderKey,
    priority,
    deliverAt: /^\d+$/.test(deliverAt) ? Number(deliverAt) : options.deliverAt,
  };
}

async function* onlyOne(batches: AsyncIterable<Entry[]>, option: string): AsyncGenerator<Entry[]> {
  let entries: Entry[] = [];
  for await (const batch of batches) {
    entries = entries.concat(batch);
    if (entries.length > 1)
      throw new CommandError(`${option} is for one event, and the input holds more. None was sent.`);
  }
  yield entries;
}

/** A duplicate is a success: its business event is being taken care of. */
async function awaitEnd(client: Client, eventId: string, options: SendOptions): Promise<void> {
  const { hasEnded } = await import('#events');
  const record = await lookUntil(
    options.wait!,
    () => recordOf(client, eventId),
    ({ status }) => hasEnded(status),
  );
  const family = await familyOf(client, record, MAX_CHILDREN);
  show(options, family, () => timelineOf(family));
  if (!hasEnded(record.status)) process.exitCode = EXIT.unfinished;
  else if (record.status !== 'succeeded' && record.status !== 'duplicate') process.exitCode = EXIT.failed;
}

export async function send(input: string | undefined, options: SendOptions): Promise<void> {
  const { json, wait, type, idempotencyKey } = options;
  if (input === undefined && type === undefined && process.stdin.isTTY)
    throw new CommandError('Give --type, JSON text or a file, or pipe events in.');
  const defaults = fieldsOf(options);
  const client = connect(options);
  const { chunks, fraction } = await openSource(input ?? (type === undefined ? '-' : '{}'));
  const single = { '--wait': wait, '--biz-key': options.bizKey, '--event-id': options.eventId };
  const [singleOption] = Object.entries(single).find(([, value]) => value !== undefined) ?? [];

  let eventId = '';
  const report = (line: number, receipt: Receipt): void => {
    if ('eventId' in receipt) eventId = receipt.eventId;
    else if (!json)
      note(
        `${input === undefined && type !== undefined ? '' : `line ${line}: `}${receipt.error.code}: ${receipt.error.detail}`,
      );
    if (json && (wait === undefined || 'error' in receipt)) printJson({ line, ...receipt }, 0);
  };
  const upload = new Upload(client, { defaults, retryForMs: options.retryFor, idempotencyKey, fraction, report });
  const interrupt = (): never => {
    note(upload.advice);
    return process.exit(EXIT.interrupted);
  };
  process.once('SIGINT', interrupt);
  try {
    const batches = readEntries(chunks);
    for await (const entries of singleOption ? onlyOne(batches, singleOption) : batches) await upload.send(entries);
  } finally {
    upload.finish();
    process.off('SIGINT', interrupt);
  }

  const { accepted, refused } = upload;
  if (accepted + refused === 0) throw new CommandError('The input holds no events.');
  if (refused > 0) process.exitCode = EXIT.failed;
  else if (wait !== undefined) return awaitEnd(client, eventId, options);
  if (json) return;
  if (accepted + refused > 1) print(`Sent ${counted(accepted, 'event')}${refused > 0 ? `; ${refused} refused` : ''}.`);
  else if (accepted === 1) print(eventId);
}
