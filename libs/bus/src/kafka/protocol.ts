import type { Broker as PublicBroker, BrokerMetadata, KafkaMessage } from 'kafkajs';
import { internal } from './client.js';

/*
 * The bus uses kafkajs one level below its producer and consumer: a Broker, which makes one request and never retries.
 * That producer can report lost messages as sent, and that consumer stalls or rebalances whenever one partition does.
 */

export interface Answer {
  partition: number;
  errorCode: number;
}
export type ByTopic<T> = { topic: string; partitions: T[] }[];
export type Answers<T = object> = { topicName: string; partitions: (Answer & T)[] }[];
export type FetchedMessage = KafkaMessage & { isControlRecord?: boolean };
export type Metadata = Omit<BrokerMetadata, 'topicMetadata'> & {
  controllerId: number;
  topicMetadata: (BrokerMetadata['topicMetadata'][number] & { topicErrorCode: number })[];
};

export interface Request {
  request: { apiKey: number; apiName: string };
  response: { decode(data: Buffer): Promise<unknown>; parse(decoded: unknown): unknown };
}

export interface Membership {
  groupId: string;
  memberId: string;
}

export interface Broker extends Pick<PublicBroker, 'connect' | 'offsetCommit' | 'offsetFetch'> {
  connectionPool: { send(request: Request): Promise<unknown> };
  metadata(topics: string[]): Promise<Metadata>;
  fetch(request: Parameters<PublicBroker['fetch']>[0]): Promise<{ responses: Answers<{ messages: FetchedMessage[] }> }>;
  listOffsets(request: {
    isolationLevel: number;
    topics: ByTopic<{ partition: number; timestamp: number }>;
  }): Promise<{ responses: ByTopic<Answer & { offset: string }> }>;
  createTopics(request: {
    topics: object[];
  }): Promise<{ topicErrors: { topic: string; errorCode: number; errorMessage: string | null }[] }>;
  deleteRecords(request: { topics: ByTopic<{ partition: number; offset: string }> }): Promise<unknown>;
  findGroupCoordinator(request: {
    groupId: string;
    coordinatorType: number;
  }): Promise<{ coordinator: { host: string; port: number } }>;
  joinGroup(
    request: Membership & {
      sessionTimeout: number;
      rebalanceTimeout: number;
      groupProtocols: { name: string; metadata: Buffer }[];
    },
  ): Promise<{
    generationId: number;
    memberId: string;
    members: { memberId: string; memberMetadata: Buffer }[];
  }>;
  syncGroup(
    request: Membership & { generationId: number; groupAssignment: { memberId: string; memberAssignment: Buffer }[] },
  ): Promise<{ memberAssignment: Buffer }>;
  heartbeat(request: Membership & { groupGenerationId: number }): Promise<unknown>;
  leaveGroup(request: Membership): Promise<unknown>;
}

export const ErrorCode = { OFFSET_OUT_OF_RANGE: 1, UNKNOWN_TOPIC: 3, TOPIC_EXISTS: 36, TOO_FEW_BROKERS: 38 };
export const READ_UNCOMMITTED = 0;

export const errorOf = internal<{ createErrorFromCode(code: number): Error }>('protocol/error').createErrorFromCode;

export interface Place {
  topic: string;
  partition: number;
}

export const idOf = ({ topic, partition }: Place): string => `${topic}:${partition}`;

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** The shape in which requests list partitions. */
export function byTopic<T extends Place, R>(places: readonly T[], shape: (place: T) => R): ByTopic<R> {
  return [...groupBy(places, ({ topic }) => topic)].map(([topic, all]) => ({ topic, partitions: all.map(shape) }));
}

/** A reply's partitions by `idOf`. */
export function byId<T extends { partition: number }>(
  reply: readonly { topic?: string; topicName?: string; partitions: T[] }[],
): Map<string, T> {
  const answers = new Map<string, T>();
  for (const { topicName, topic = topicName!, partitions } of reply) {
    for (const answer of partitions) answers.set(idOf({ topic, partition: answer.partition }), answer);
  }
  return answers;
}

/** Why a partition's part of a request failed, if it did. No answer is a failure too. */
export function failureOf(answer: Answer | undefined): Error | undefined {
  if (!answer) return new Error('The broker did not answer for this partition');
  return answer.errorCode === 0 ? undefined : errorOf(answer.errorCode);
}
