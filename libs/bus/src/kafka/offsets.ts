import { REQUEST_LIMIT_MS, type Cluster } from './cluster.js';
import { byId, byTopic, failureOf, groupBy, idOf, READ_UNCOMMITTED, type Broker, type Place } from './protocol.js';

export interface Range {
  start: number;
  end: number;
}

const [EARLIEST, LATEST] = [-2, -1];

/** What each partition holds, by `idOf`. All have one leader. Those that it could not answer for are left out. */
export async function rangesAt(broker: Broker, places: readonly Place[]): Promise<Map<string, Range>> {
  const ask = (timestamp: number): ReturnType<Broker['listOffsets']> =>
    broker.listOffsets({
      isolationLevel: READ_UNCOMMITTED,
      topics: byTopic(places, ({ partition }) => ({ partition, timestamp })),
    });
  const [starts, ends] = [byId((await ask(EARLIEST)).responses), byId((await ask(LATEST)).responses)];
  const ranges = new Map<string, Range>();
  for (const id of places.map(idOf)) {
    const [start, end] = [starts.get(id), ends.get(id)];
    if (!failureOf(start) && !failureOf(end)) ranges.set(id, { start: +start!.offset, end: +end!.offset });
  }
  return ranges;
}

/** Makes one request to each leader, for the partitions that it leads. */
export function askLeaders<P extends Place, T>(
  cluster: Cluster,
  places: readonly P[],
  work: (broker: Broker, led: P[]) => Promise<T>,
): Promise<T[]> {
  return Promise.all(
    [...groupBy(places, (place) => cluster.leaderOf(place))].map(async ([leader, led]) => {
      if (!leader) throw new Error(`${idOf(led[0]!)} has no leader`);
      return cluster.connections.request(leader, REQUEST_LIMIT_MS, (broker) => work(broker, led));
    }),
  );
}

export async function findCoordinator(cluster: Cluster, groupId: string): Promise<string> {
  const { coordinator } = await cluster.askAny((one) => one.findGroupCoordinator({ groupId, coordinatorType: 0 }));
  return `${coordinator.host}:${coordinator.port}`;
}

/** By `idOf`; -1 where the group has committed nothing. */
export async function committedAt(broker: Broker, groupId: string, places: Place[]): Promise<Map<string, number>> {
  if (places.length === 0) return new Map();
  const topics = byTopic(places, ({ partition }) => ({ partition, offset: '' }));
  const { responses } = await broker.offsetFetch({ groupId, topics });
  return new Map([...byId(responses)].map(([id, { offset }]) => [id, Number(offset)]));
}

/** Stored records that the group has not committed, by Kafka's name for the topic. */
export async function backlogOf(cluster: Cluster, groupId: string, topics: string[]): Promise<Map<string, number>> {
  if (!(await cluster.untilKnown(topics, 1000))) throw new Error('Not every topic is known yet');
  const places = topics.flatMap((topic) => cluster.partitionsOf(topic));
  const coordinator = await findCoordinator(cluster, groupId);
  const committed = await cluster.connections.request(coordinator, REQUEST_LIMIT_MS, (broker) =>
    committedAt(broker, groupId, places),
  );
  const ranges = new Map((await askLeaders(cluster, places, rangesAt)).flatMap((part) => [...part]));
  const backlog = new Map<string, number>();
  for (const place of places) {
    const range = ranges.get(idOf(place));
    if (!range) throw new Error(`The leader of ${idOf(place)} is not ready`);
    const waiting = Math.max(0, range.end - Math.max(range.start, committed.get(idOf(place)) ?? 0));
    backlog.set(place.topic, (backlog.get(place.topic) ?? 0) + waiting);
  }
  return backlog;
}
