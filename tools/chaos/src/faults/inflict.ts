import { Redis } from 'ioredis';
import { openKafkaClient } from '#bus';
import type { Server } from '#dev/infra';
import { TIERS, until, type Tier } from '#dev/rig';
import { sleep, within } from '#support';
import type { Stage } from '../stage/stage.js';
import type { PlannedFault } from './schedule.js';

const DRAIN_LIMIT_MS = 120_000;

/** Called at the moment of the blow. */
type Struck = (victim?: string) => void;

/** Resolves once the fault is over, and whatever it took away is back. */
export async function inflict(stage: Stage, fault: PlannedFault, struck: Struck): Promise<void> {
  const { action, target, holdMs } = fault;
  if (TIERS.includes(target as Tier)) return hitTier(stage, fault, struck);
  if (action === 'cut' || action === 'stall') {
    const links = [...stage.links].flatMap(([name, link]) => (name.startsWith(target) ? link : []));
    struck();
    for (const link of links) link.tell(action);
    await sleep(holdMs);
    for (const link of links) link.tell('mend');
  } else if (action === 'slow' || action === 'hang') {
    struck();
    stage.service.setTrouble(action);
    await sleep(holdMs);
    stage.service.setTrouble(undefined);
  } else if (action === 'flush') {
    const redis = new Redis(stage.infra.redis!.port, '127.0.0.1');
    struck();
    await redis.flushall().finally(() => redis.disconnect());
  } else {
    const server = target === 'kafka' ? await leaderOf(stage, fault.choice) : stage.infra[target as 'redis']!;
    struck(server.name);
    // SIGINT is PostgreSQL's fast shutdown.
    await server.kill(action === 'restart' ? 'SIGINT' : 'SIGKILL');
    await sleep(holdMs);
    await server.start();
  }
}

async function hitTier(stage: Stage, { action, target, holdMs, choice }: PlannedFault, struck: Struck): Promise<void> {
  const replicas = stage.live(target as Tier);
  const victim = replicas[Math.floor(choice * replicas.length)]!;
  struck(victim.name);
  if (action === 'pause') {
    victim.signal('SIGSTOP');
    await sleep(holdMs);
    return victim.signal('SIGCONT');
  }
  victim.dismissed = true;
  const exit = await within(DRAIN_LIMIT_MS, victim.kill(action === 'drain' ? 'SIGTERM' : 'SIGKILL'));
  if (action === 'drain' && exit !== 0) throw new Error(`${victim.name} did not drain: ${exit ?? 'it never exited'}.`);
  await sleep(holdMs);
  await stage.add(victim.tier);
}

/** The leader of a partition of the event log, once every broker has caught up from the last kill. */
async function leaderOf({ infra, install }: Stage, choice: number): Promise<Server> {
  const brokers = infra.env.REACH_KAFKA_BROKERS!.split(',');
  const admin = (await openKafkaClient({ brokers, logLevel: 0 })).admin();
  await admin.connect();
  const look = async (): Promise<Server | undefined> => {
    const { topics } = await admin.fetchTopicMetadata({ topics: [`${install.namespace}.events`] });
    const partitions = topics[0]!.partitions.toSorted((a, b) => a.partitionId - b.partitionId);
    if (partitions.some(({ isr }) => isr.length < brokers.length)) return undefined;
    return infra.kafka[partitions[Math.floor(choice * partitions.length)]!.leader];
  };
  return until('Kafka to be in sync', () => look().catch(() => undefined), 120_000).finally(() => admin.disconnect());
}
