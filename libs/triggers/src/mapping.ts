import type { TriggerConfig } from '#config';
import { permanent, PLATFORM_SOURCE, readEvent, timeOfId, type EventHead, type EventLimits } from '#events';
import type { Accepted } from '#flows';
import type { JsonObject, JsonText } from '#json';
import { messageOf } from '#support';
import type { Template } from '#templates';
import type { Content } from './content.js';
import { compileField, FIELDS, ORIGIN_ROOTS, type Field } from './fields.js';
import { checkSource } from './sources.js';

/** Something that arrived: a request, a record, a row or a tick. */
export interface Signal {
  /** The same each time it arrives. */
  bizKey: string;
  /** By lower-case name, and without credentials. */
  headers: Record<string, unknown>;
  origin?: JsonObject;
  /** What a dead letter keeps. */
  bytes(): Buffer;
  /** Throws if it cannot be read. */
  read(limits: EventLimits): Reading;
}

export interface Reading {
  content: Content;
  /** The event's fields as the signal has them. A template overrides one. */
  fields: JsonObject;
  /** Templates that read the payload do not apply. */
  tombstone?: true;
  /** A `traceparent` within it, which wins over the header. */
  trace?: string;
}

export interface Mapped {
  accepted: Accepted;
  payload: JsonText;
}

/** Leaves room for base64 within the bus's largest message. */
export const MAX_KEPT_BYTES = 5 * 2 ** 20;
const MAX_KEPT_TEXT = 16_384;
/** Providers go on retrying a webhook for days. */
const WEBHOOK_WINDOW_MS = 7 * 86_400_000;
/** Any other header may hold a credential, of the sender or of a proxy on the way. */
const KEPT_HEADERS = /^(content-type|x-github-event|ce_.*)$/;

/** Turns one trigger's signals into events. */
export class Mapping {
  private readonly templates: [Field, Template<string | undefined>][];
  private readonly originRoot: string;
  private readonly windowMs: number | undefined;

  constructor(
    private readonly trigger: TriggerConfig,
    private readonly limits: EventLimits,
    private readonly allTriggers: () => readonly TriggerConfig[],
  ) {
    const given = FIELDS.filter((field) => trigger[field] !== undefined);
    this.templates = given.map((field) => [field, compileField(field, trigger[field]!)]);
    this.originRoot = ORIGIN_ROOTS[trigger.type] ?? 'origin';
    this.windowMs = trigger.type === 'webhook' ? WEBHOOK_WINDOW_MS : undefined;
  }

  /** Never throws: a signal that cannot be mapped becomes a dead letter. */
  map(id: string, signal: Signal): Mapped {
    try {
      const { content, fields, tombstone, trace = traceHeader(signal) } = signal.read(this.limits);
      const scope = { payload: content.value, headers: signal.headers, [this.originRoot]: signal.origin };
      for (const [field, template] of this.templates) {
        if (tombstone && (field === 'eventType' || template.roots.has('payload'))) continue;
        fields[field] = fill(field, template, scope) ?? fields[field];
      }
      fields.eventType ??= this.trigger.triggerId;
      fields.source ??= this.trigger.triggerId;
      fields.bizKey ??= signal.bizKey;
      const { event } = readEvent(fields, { eventId: id, occurredAt: timeOfId(id) }, this.limits);
      if (this.trigger.type === 'kafka') checkSource(event.source, this.trigger, this.allTriggers());
      return { accepted: { id, event, windowMs: this.windowMs, trace }, payload: content.text };
    } catch (error) {
      return this.deadLetter(id, signal, messageOf(error));
    }
  }

  /** Its source is the platform's, so that no replay hands these bytes to a route that expects the trigger's events. */
  private deadLetter(id: string, signal: Signal, cause: string): Mapped {
    const { triggerId } = this.trigger;
    const event: EventHead = {
      eventId: id,
      eventType: 'SIGNAL_UNMAPPED',
      source: PLATFORM_SOURCE,
      occurredAt: timeOfId(id),
      priority: 'normal',
      bizKey: signal.bizKey.slice(0, 1024),
    };
    const named = this.templates.flatMap(([, { placeholders }]) => placeholders.map(({ path }) => path.join('.')));
    const headers = Object.entries(signal.headers).filter(
      ([name]) => KEPT_HEADERS.test(name) || named.includes(`headers.${name}`),
    );
    const bytes = signal.bytes();
    const kept = {
      triggerId,
      [this.originRoot]: signal.origin && shortened(Object.entries(signal.origin)),
      headers: shortened(headers),
      length: bytes.length,
      base64: bytes.subarray(0, MAX_KEPT_BYTES).toString('base64'),
    };
    const error = permanent('UNMAPPED', `Trigger "${triggerId}" could not make an event of this: ${cause}`);
    return { accepted: { id, event, error, trace: traceHeader(signal) }, payload: JSON.stringify(kept) };
  }
}

function traceHeader({ headers: { traceparent } }: Signal): string | undefined {
  return typeof traceparent === 'string' ? traceparent : undefined;
}

function fill(field: Field, template: Template<string | undefined>, scope: JsonObject): string | undefined {
  try {
    return template.fill(scope);
  } catch (error) {
    throw new Error(`${field}: ${messageOf(error)}`, { cause: error });
  }
}

/** A letter too large to store would stop its trigger for good. */
function shortened(entries: [string, unknown][]): JsonObject {
  const cut = (value: unknown): unknown => (typeof value === 'string' ? value.slice(0, MAX_KEPT_TEXT) : value);
  return Object.fromEntries(entries.slice(0, 32).map(([name, value]) => [name.slice(0, 256), cut(value)]));
}
