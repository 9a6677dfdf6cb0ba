import type { Topic } from '../port.js';
import { MAX_MESSAGE_BYTES } from '../record.js';
import { warnRarely } from '../warn.js';
import { ErrorCode, errorOf, type Broker } from './protocol.js';

export const REPLICAS = 3;
/** Age never removes an unconsumed record: the consumer trims what it has committed. */
const DURABLE = { 'retention.ms': -1, 'retention.bytes': -1 };
const TRANSIENT = { 'retention.ms': 300_000, 'segment.ms': 60_000 };
const MAX_ENTRIES = 5000;
const ENTRIES_BESIDE_PARTITIONS = 10;

function definition(name: string, topic: Topic, partitions: number, replicas: number): object {
  const config = {
    ...(topic.transient ? TRANSIENT : DURABLE),
    'cleanup.policy': 'delete',
    'segment.bytes': 128 << 20,
    'max.message.bytes': MAX_MESSAGE_BYTES + 1024,
    'min.insync.replicas': replicas === REPLICAS ? 2 : 1,
    'unclean.leader.election.enable': false,
  };
  return {
    topic: name,
    numPartitions: topic.single ? 1 : partitions,
    replicationFactor: replicas,
    configEntries: Object.entries(config).map(([key, value]) => ({ name: key, value: String(value) })),
  };
}

/** Kafka refuses a whole request that comes to over 10,000 entries: one for each topic, setting and partition. */
export function topicsPerRequest(partitions: number): number {
  return Math.max(1, Math.floor(MAX_ENTRIES / (partitions + ENTRIES_BESIDE_PARTITIONS)));
}

/** Asks for three replicas first: a broker that is down counts for Kafka, but is missing from `liveBrokers`. */
export async function createTopics(
  controller: Broker,
  topics: ReadonlyMap<string, Topic>,
  partitions: number,
  liveBrokers: number,
): Promise<void> {
  let names = [...topics.keys()];
  for (let replicas = REPLICAS; names.length > 0; replicas--) {
    const { topicErrors } = await controller.createTopics({
      topics: names.map((name) => definition(name, topics.get(name)!, partitions, replicas)),
    });
    names = [];
    for (const { topic, errorCode, errorMessage } of topicErrors) {
      if (errorCode === 0 || errorCode === ErrorCode.TOPIC_EXISTS) continue;
      if (errorCode === ErrorCode.TOO_FEW_BROKERS && replicas > Math.max(1, liveBrokers)) names.push(topic);
      else warnRarely('Kafka refused to create a topic', errorMessage ?? errorOf(errorCode), { topic });
    }
  }
}
