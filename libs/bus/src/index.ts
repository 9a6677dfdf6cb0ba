import type { Kafka, KafkaConfig } from 'kafkajs';
import type { Bus, BusOptions } from './port.js';

export type * from './port.js';
export { MAX_MESSAGE_BYTES } from './record.js';

/** Does not wait for Kafka, so tiers and servers may start in any order. Rejects if a log on disk cannot be trusted. */
export async function openBus(options: BusOptions): Promise<Bus> {
  if (options.kind === 'kafka') return new (await import('./kafka/kafka-bus.js')).KafkaBus(options);
  return (await import('./disk/disk-bus.js')).DiskBus.open(options.dir);
}

/** A kafkajs client for other people's topics: it reads every codec, and neither spins nor waits on Nagle. */
export async function openKafkaClient(config: KafkaConfig): Promise<Kafka> {
  return (await import('./kafka/client.js')).createClient(config);
}
