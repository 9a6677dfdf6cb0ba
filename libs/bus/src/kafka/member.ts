import kafkajs from 'kafkajs';
import { sleep, untilTick, within } from '#support';
import { backoffMs } from '../soon.js';
import { FAILURES_TO_WARN, warnRarely } from '../warn.js';
import { assign, type Applicant } from './assign.js';
import { REQUEST_LIMIT_MS, type Cluster } from './cluster.js';
import { committedAt, findCoordinator } from './offsets.js';
import { byTopic, idOf, type Broker, type Place } from './protocol.js';

const { MemberMetadata, MemberAssignment } = kafkajs.AssignerProtocol;
const SESSION_MS = 10_000;
const HEARTBEAT_EVERY_MS = 1000;
const HEARTBEAT_LIMIT_MS = 3000;
const REBALANCE_LIMIT_MS = 15_000;
const MUST_REJOIN = ['REBALANCE_IN_PROGRESS', 'ILLEGAL_GENERATION', 'UNKNOWN_MEMBER_ID'];

export interface Offset extends Place {
  offset: number;
}

export interface MemberOwner {
  /** The last chance to commit in this generation. It must not reject. */
  beforeRebalance(): Promise<void>;
  /** Its partitions with their committed offsets. `unbroken` says that no generation passed without this member. */
  onAssigned(committed: Offset[], unbroken: boolean): void;
  /** `holding` has become true again, with no change of partitions. */
  onRestored(): void;
}

function applicantOf({ memberId, memberMetadata }: { memberId: string; memberMetadata: Buffer }): Applicant {
  const { topics, userData } = MemberMetadata.decode(memberMetadata)!;
  const counts = JSON.parse(userData.toString()) as number[];
  return { memberId, topics: new Map(topics.map((topic, index) => [topic, counts[index]!])) };
}

/** Keeps a place in a consumer group, on its own clock: neither a slow handler nor a failing fetch costs a heartbeat. */
export class Member {
  failingSince?: number;
  private coordinator?: string;
  private memberId = '';
  private generation = -1;
  private assignedIn = -1;
  private joined = false;
  private confirmedAt = 0;
  /** The partition counts that it joined with. */
  private counts = '';
  private readonly stopped = new AbortController();
  private readonly running: Promise<void>;

  constructor(
    private readonly cluster: Cluster,
    private readonly groupId: string,
    private readonly topics: string[],
    private readonly owner: MemberOwner,
  ) {
    this.running = this.run();
  }

  /** Its partitions cannot have gone to another member. */
  get holding(): boolean {
    return this.joined && performance.now() - this.confirmedAt < SESSION_MS;
  }

  get knowsEveryTopic(): boolean {
    return this.counts !== '' && !(JSON.parse(this.counts) as number[]).includes(0);
  }

  async commit(offsets: Offset[]): Promise<void> {
    const { groupId, memberId, assignedIn: groupGenerationId } = this;
    const topics = byTopic(offsets, ({ partition, offset }) => ({ partition, offset: String(offset) }));
    await this.ask((broker) => broker.offsetCommit({ groupId, memberId, groupGenerationId, topics }));
  }

  /** Lets a rebalance under way finish, since nothing can be committed during one. */
  async stop(): Promise<void> {
    this.stopped.abort();
    await within(HEARTBEAT_LIMIT_MS, this.running);
  }

  /** If this fails, the session runs out instead. */
  async leave(): Promise<void> {
    const { groupId, memberId } = this;
    this.joined = false;
    if (memberId) await this.ask((broker) => broker.leaveGroup({ groupId, memberId })).catch(() => undefined);
  }

  private async ask<T>(work: (broker: Broker) => Promise<T>, limitMs = REQUEST_LIMIT_MS): Promise<T> {
    this.coordinator ??= await findCoordinator(this.cluster, this.groupId);
    try {
      return await this.cluster.connections.request(this.coordinator, limitMs, work);
    } catch (error) {
      if (!MUST_REJOIN.includes((error as { type: string }).type)) this.coordinator = undefined;
      throw error;
    }
  }

  private currentCounts(): string {
    return JSON.stringify(this.topics.map((topic) => this.cluster.partitionCount(topic)));
  }

  private async run(): Promise<void> {
    const { signal } = this.stopped;
    // A topic that cannot be created holds up the others only this long; its arrival causes another rebalance.
    await this.cluster.untilKnown(this.topics, 5000, signal);
    for (let failures = 0; !signal.aborted;) {
      try {
        await (this.joined ? this.heartbeat() : this.join());
        [failures, this.failingSince] = [0, undefined];
        if (this.joined) await sleep(untilTick(HEARTBEAT_EVERY_MS), signal);
      } catch (error) {
        const { type } = error as { type: string };
        this.failingSince ??= Date.now();
        if (type === 'UNKNOWN_MEMBER_ID') this.memberId = '';
        if (MUST_REJOIN.includes(type)) await this.stepDown();
        else if (failures >= FAILURES_TO_WARN) warnRarely('Cannot reach the consumer group; trying again', error);
        await sleep(backoffMs(failures++), signal);
      }
    }
  }

  private async stepDown(): Promise<void> {
    if (!this.joined) return;
    this.joined = false;
    await this.owner.beforeRebalance();
  }

  private async heartbeat(): Promise<void> {
    const { groupId, memberId, generation: groupGenerationId } = this;
    const sentAt = performance.now();
    await this.ask((broker) => broker.heartbeat({ groupId, memberId, groupGenerationId }), HEARTBEAT_LIMIT_MS);
    const lapsed = !this.holding;
    this.confirmedAt = sentAt;
    if (this.counts !== this.currentCounts()) await this.stepDown();
    else if (lapsed) this.owner.onRestored();
  }

  private async join(): Promise<void> {
    const { groupId, topics } = this;
    const counts = this.currentCounts();
    // The counts tell the leader about topics that it does not use, and a change in them forces a rebalance.
    const metadata = MemberMetadata.encode({ version: 0, topics, userData: Buffer.from(counts) });
    const terms = { sessionTimeout: SESSION_MS, rebalanceTimeout: REBALANCE_LIMIT_MS };
    const groupProtocols = [{ name: 'reach-by-subscription', metadata }];
    const { memberId, generationId, members } = await this.ask(
      (broker) => broker.joinGroup({ groupId, memberId: this.memberId, groupProtocols, ...terms }),
      REBALANCE_LIMIT_MS + REQUEST_LIMIT_MS,
    );
    const unbroken = memberId === this.memberId && generationId <= this.assignedIn + 1;
    [this.memberId, this.generation] = [memberId, generationId];
    // Only the leader is told the members.
    const groupAssignment = [...assign(members.map(applicantOf))].map(([id, assignment]) => ({
      memberId: id,
      memberAssignment: MemberAssignment.encode({ version: 0, assignment, userData: Buffer.alloc(0) }),
    }));
    const { memberAssignment } = await this.ask(
      (broker) => broker.syncGroup({ groupId, memberId, generationId, groupAssignment }),
      REBALANCE_LIMIT_MS,
    );
    this.confirmedAt = performance.now();
    const share = Object.entries(MemberAssignment.decode(memberAssignment)?.assignment ?? {});
    const places = share.flatMap(([topic, partitions]) => partitions.map((partition) => ({ topic, partition })));
    const committed = await this.ask((broker) => committedAt(broker, groupId, places));
    [this.joined, this.assignedIn, this.counts] = [true, generationId, counts];
    this.owner.onAssigned(
      places.map((place) => ({ ...place, offset: committed.get(idOf(place)) ?? -1 })),
      unbroken,
    );
  }
}
