import { isUtf8 } from 'node:buffer';
import type { KafkaTrigger } from '#config';
import type { EventLimits } from '#events';
import type { JsonObject } from '#json';
import { cloudEventOverKafka, cloudEventTrace } from './cloud-event.js';
import { contentOf, jsonContent, utf8Of } from './content.js';
import type { Reading, Signal } from './mapping.js';

/** As kafkajs has it. */
export interface KafkaRecord {
  offset: string;
  timestamp: string;
  key: Buffer | null;
  value: Buffer | null;
  headers?: Record<string, unknown>;
}

const textOf = (bytes: Buffer): string => bytes.toString(isUtf8(bytes) ? 'utf8' : 'base64');

export class RecordSignal implements Signal {
  readonly bizKey: string;
  readonly headers: Record<string, string> = {};
  readonly origin: JsonObject;

  constructor(
    private readonly trigger: KafkaTrigger,
    partition: number,
    private readonly record: KafkaRecord,
  ) {
    const { topic } = trigger;
    const { offset, timestamp, key, headers } = record;
    // The time tells it from the record that had this offset before the topic was made anew.
    this.bizKey = `${topic}:${partition}:${offset}:${timestamp}`;
    this.origin = { topic, partition, offset, key: key && textOf(key) };
    for (const name in headers) {
      const value: unknown = Array.isArray(headers[name]) ? headers[name].at(-1) : headers[name];
      if (Buffer.isBuffer(value)) this.headers[name.toLowerCase()] = textOf(value);
    }
  }

  /** A CloudEvent without data has no value either, and is an event like any other. */
  get isTombstone(): boolean {
    return this.record.value === null && this.headers.ce_specversion === undefined;
  }

  bytes(): Buffer {
    return this.record.value ?? Buffer.alloc(0);
  }

  read(limits: EventLimits): Reading {
    const { value, timestamp } = this.record;
    const occurredAt = Number(timestamp) > 0 ? Number(timestamp) : undefined;
    if (this.isTombstone) {
      const content = contentOf({ key: this.origin.key }, limits);
      return { content, fields: { eventType: 'TOMBSTONE', occurredAt }, tombstone: true };
    }
    const cloudEvent = cloudEventOverKafka(this.headers, value, limits);
    if (!cloudEvent) return { content: jsonContent(utf8Of(value!), limits), fields: { occurredAt } };
    const { payload, ...fields } = cloudEvent;
    fields.occurredAt ??= occurredAt;
    // An id is unique only within the source that the template is about to replace.
    if (this.trigger.source) fields.bizKey = `${fields.source} ${fields.bizKey}`;
    return { content: contentOf(payload as JsonObject, limits), fields, trace: cloudEventTrace(cloudEvent) };
  }
}
