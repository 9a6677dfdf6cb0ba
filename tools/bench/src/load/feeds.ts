import kafkajs from 'kafkajs';
import { openKafkaClient } from '#bus';
import { sleep } from '#support';
import { Connection } from './connection.js';

export const BULK_SIZE = 500;
export const SOURCE_TOPIC = 'orders';
const SOURCE_PARTITIONS = 6;
const MAX_REFUSALS = 600;

/** A way in. */
export interface Feed {
  /** Sends that may be in flight at once. */
  lanes: number;
  /** Events to a send. */
  batch: number;
  /** Resolves once the events, numbered from `first`, are acknowledged. */
  send(events: string[], first: number, lane: number): Promise<void>;
  close(): Promise<unknown> | void;
}

export interface HttpDoor {
  port: number;
  path: string;
  /** Whole lines, each with its CRLF. */
  headers(first: number, body: string): string;
  /** The status that acknowledges; default 202. */
  status?: number;
  type?: string;
  /** Default: the event itself, or a list where `batch` is above 1. */
  body?(events: string[], first: number): string;
}

/** A server that asks for patience is sent the request again. Any other refusal fails the run. */
export function httpFeed(door: HttpDoor, lanes: number, batch = 1): Feed {
  const { port, path, status = 202, type = 'application/json' } = door;
  const start = `POST ${path} HTTP/1.1\r\nhost: 127.0.0.1:${port}\r\ncontent-type: ${type}\r\n`;
  const connections = Array.from({ length: lanes }, () => new Connection(port));
  return {
    lanes,
    batch,
    async send(events, first, lane) {
      const body = door.body?.(events, first) ?? (batch > 1 ? `[${events.join()}]` : events[0]!);
      const request = `${start}${door.headers(first, body)}content-length: ${body.length}\r\n\r\n${body}`;
      for (let refusals = 0; ; refusals++) {
        const answer = await connections[lane]!.request(request);
        if (answer.status === status && !(batch > 1 && answer.body.includes('"error"'))) return;
        if ((answer.status !== 429 && answer.status !== 503) || refusals === MAX_REFUSALS)
          throw new Error(`POST ${path} answered ${answer.status} ${answer.body.slice(0, 500)}`);
        await sleep(50);
      }
    },
    close: () => connections.forEach((connection) => connection.close()),
  };
}

export async function createSourceTopic(brokers: string): Promise<void> {
  const admin = (await openKafkaClient({ brokers: brokers.split(',') })).admin();
  await admin.connect();
  await admin
    .createTopics({ topics: [{ topic: SOURCE_TOPIC, numPartitions: SOURCE_PARTITIONS }], waitForLeaders: false })
    .finally(() => admin.disconnect());
}

/** One event to a record, as another team's producer would write them. */
export async function kafkaFeed(brokers: string): Promise<Feed> {
  const client = await openKafkaClient({ brokers: brokers.split(',') });
  const producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  let sends = 0;
  return {
    lanes: 2,
    batch: BULK_SIZE,
    async send(events) {
      const partition = sends++ % SOURCE_PARTITIONS;
      await producer.send({ topic: SOURCE_TOPIC, messages: events.map((value) => ({ value, partition })) });
    },
    close: () => producer.disconnect(),
  };
}
