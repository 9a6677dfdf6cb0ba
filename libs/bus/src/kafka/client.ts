import { createRequire } from 'node:module';
import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import kafkajs, { type ISocketFactoryArgs, type Kafka, type KafkaConfig } from 'kafkajs';
import { registerCodecs } from './codecs.js';

/** Loads a module that kafkajs does not export. Its version is pinned for this reason. */
export function internal<T>(path: string): T {
  return createRequire(import.meta.url)(`kafkajs/src/${path}`) as T;
}

interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests(): void;
}

// kafkajs re-arms this timer even with nothing queued, which makes each connection spin every millisecond.
// It is mended here, not in node_modules, so that the fix is there wherever this package is installed.
const queue = internal<{ prototype: RequestQueue }>('network/requestQueue').prototype;
const schedule = queue.scheduleCheckPendingRequests;
queue.scheduleCheckPendingRequests = function (this: RequestQueue): void {
  if (this.pending.length > 0) schedule.call(this);
};
registerCodecs();

export function openSocket({ host, port, ssl, onConnect }: ISocketFactoryArgs): Socket {
  const socket = ssl
    ? connectTls({ host, port, servername: isIP(host) ? undefined : host, ...ssl }, onConnect)
    : connect({ host, port }, onConnect);
  return socket.setNoDelay(true).setKeepAlive(true, 60_000);
}

export function createClient(config: KafkaConfig): Kafka {
  return new kafkajs.Kafka({ socketFactory: openSocket, logLevel: kafkajs.logLevel.NOTHING, ...config });
}
