import { setImmediate as breathe } from 'node:timers/promises';
import type { Consumer, EachBatchPayload, Kafka, TopicPartitionOffset } from 'kafkajs';
import { openKafkaClient } from '#bus';
import type { KafkaTrigger } from '#config';
import { log, messageOf, sleep, within } from '#support';
import { RecordSignal } from '#triggers';
import { ConnectedTrigger } from './connected-trigger.js';
import { kafkaLogin, type KafkaLogin } from './kafka-login.js';
import { Progress } from './kafka-progress.js';

const COMMIT_EVERY_MS = 200;
const HEARTBEAT_EVERY_MS = 1000;
const LEAVE_LIMIT_MS = 2000;
/** Mapped in one go, before requests get the thread again. */
const SLICE_BYTES = 512 * 1024;
/** What an event weighs beside its payload. */
const HEAD_BYTES = 300;
const RETRY = { retries: 3, initialRetryTime: 100, maxRetryTime: 1000 };

/** Reads another team's topic. It fetches on while the bus writes, and commits only behind what is stored. */
export class KafkaSource extends ConnectedTrigger<KafkaTrigger, KafkaLogin> {
  private readonly groupId =
    this.config.groupId ?? `${this.around.platform.environment.namespace}.trigger.${this.config.triggerId}`;

  protected login(): KafkaLogin {
    return kafkaLogin(this.config, this.around.variables, this.around.platform.environment);
  }

  protected async session(login: KafkaLogin, goesOn: () => boolean): Promise<void> {
    const kafka = await openKafkaClient({ ...login, clientId: 'agent-reach', connectionTimeout: 3000, retry: RETRY });
    if (this.config.startAt === 'end') await this.skipHistory(kafka);
    const progress = new Progress();
    let ended = false;
    const eachBatch = (batch: EachBatchPayload): Promise<void> => this.take(batch, progress, () => ended);
    await this.asMember(kafka, eachBatch, async (consumer, assertAlive) => {
      const commit = (): Promise<void> => progress.commitWith((offsets) => consumer.commitOffsets(offsets));
      try {
        while (goesOn()) {
          await sleep(COMMIT_EVERY_MS, this.stopping);
          assertAlive();
          await commit().catch((error: unknown) => this.commitFailed(error));
        }
      } finally {
        ended = true;
      }
      await within(LEAVE_LIMIT_MS, progress.stored.then(commit));
    }).catch(async (error: unknown) => {
      this.failed(error);
      await this.untilStored(progress);
      throw error;
    });
  }

  /** kafkajs hides a crash from `run`, and stops for good after some, so each is thrown here and a new consumer made. */
  private async asMember(
    kafka: Kafka,
    eachBatch: (batch: EachBatchPayload) => Promise<void>,
    work: (consumer: Consumer, assertAlive: () => void) => Promise<void>,
  ): Promise<void> {
    const consumer = kafka.consumer({
      groupId: this.groupId,
      allowAutoTopicCreation: false,
      sessionTimeout: 10_000,
      rebalanceTimeout: 15_000,
      heartbeatInterval: HEARTBEAT_EVERY_MS,
      maxWaitTimeInMs: 250,
      maxBytes: 2 * 2 ** 20,
      metadataMaxAge: 30_000,
      retry: { ...RETRY, restartOnFailure: () => Promise.resolve(false) },
    });
    let crash: Error | undefined;
    const assertAlive = (): void => {
      if (crash) throw crash;
    };
    consumer.on(consumer.events.CRASH, ({ payload }) => (crash = payload.error));
    consumer.on(consumer.events.FETCH, () => this.around.platform.bus.available && this.working());
    try {
      await consumer.connect();
      await consumer.subscribe({ topic: this.config.topic, fromBeginning: true });
      await consumer.run({ autoCommit: false, eachBatch });
      assertAlive();
      await work(consumer, assertAlive);
    } finally {
      await within(LEAVE_LIMIT_MS, consumer.disconnect()).catch(() => undefined);
    }
  }

  /** kafkajs would start at the end on every join until something is committed, and skip what came in between. */
  private async skipHistory(kafka: Kafka): Promise<void> {
    const { topic } = this.config;
    const admin = kafka.admin({ retry: RETRY });
    let ends: TopicPartitionOffset[];
    try {
      await admin.connect();
      const [committed] = await admin.fetchOffsets({ groupId: this.groupId, topics: [topic] });
      if (committed!.partitions.some(({ offset }) => offset !== '-1')) return;
      ends = (await admin.fetchTopicOffsets(topic)).map(({ partition, offset }) => ({ topic, partition, offset }));
    } finally {
      await admin.disconnect();
    }
    await this.asMember(
      kafka,
      async ({ pause }) => void pause(),
      async (consumer, assertAlive) => {
        await consumer.commitOffsets(ends);
        assertAlive();
      },
    );
  }

  private async take({ batch, heartbeat }: EachBatchPayload, progress: Progress, ended: () => boolean): Promise<void> {
    const { config, around } = this;
    const { topic, partition, messages } = batch;
    for (let at = 0; at < messages.length && !ended();) {
      if (progress.blocker) {
        await within(HEARTBEAT_EVERY_MS, progress.blocker);
        if (!around.platform.bus.available) this.failed('The event log is away.');
        await heartbeat();
        continue;
      }
      const writes = new Set<Promise<void>>();
      let bytes = 0;
      while (at < messages.length && bytes < SLICE_BYTES) {
        const signal = new RecordSignal(config, partition, messages[at++]!);
        if (signal.isTombstone && config.tombstones === 'skip') continue;
        const mapped = this.map(signal);
        writes.add(around.intake.publish(mapped));
        bytes += mapped.payload.length + HEAD_BYTES;
      }
      // The batch's last offset also covers the transaction markers after its last record.
      const last = at === messages.length ? batch.lastOffset() : messages[at - 1]!.offset;
      progress.add(writes, bytes, { topic, partition, offset: String(BigInt(last) + 1n) });
      await breathe();
      await heartbeat();
    }
  }

  /** A new session must not pile the same records on top of those that the bus still holds. */
  private async untilStored(progress: Progress): Promise<void> {
    const settled = progress.stored.catch(() => undefined).then(() => true);
    while (!this.stopping.aborted && !(await within(COMMIT_EVERY_MS, settled)));
  }

  /** A rebalance refuses commits for a moment. Whatever lasts also ends the fetching, which is reported. */
  private commitFailed(error: unknown): void {
    log.debug({ triggerId: this.config.triggerId, cause: messageOf(error) }, 'Could not commit offsets yet');
  }
}
