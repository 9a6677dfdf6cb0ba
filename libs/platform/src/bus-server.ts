import { Server, type CustomTransportStrategy } from '@nestjs/microservices';
import { isObservable, lastValueFrom } from 'rxjs';
import type { Delivery, Subscription } from '#bus';
import type { Topic } from '#flows';
import { log } from '#support';
import type { Platform } from './platform.js';

export interface BusServerOptions {
  group: string;
  /** The topics behind each `@EventPattern`. */
  topics: Record<string, readonly Topic[]>;
  maxPending: number;
}

/** Per topic, so that a backlog takes the same memory whatever its length. */
const MAX_PENDING_BYTES = 16 * 2 ** 20;

/** A Nest transport whose handlers get a batch of deliveries, and acknowledge each when its work is safe. */
export class BusServer extends Server implements CustomTransportStrategy {
  subscription: Subscription | undefined;

  constructor(
    private readonly platform: Platform,
    private readonly options: BusServerOptions,
  ) {
    super();
  }

  listen(callback: () => void): void {
    const { group, topics, maxPending } = this.options;
    const patterns = new Map(
      Object.entries(topics).flatMap(([pattern, list]) => list.map(({ name }) => [name, pattern])),
    );
    const durable = new Set(
      Object.values(topics)
        .flat()
        .flatMap(({ name, transient }) => (transient ? [] : name)),
    );
    if (patterns.size > 0) {
      this.subscription = this.platform.bus.subscribe({
        group,
        topics: Object.values(topics).flat(),
        maxPending,
        maxPendingBytes: MAX_PENDING_BYTES,
        onBatch: (topic, deliveries) => {
          if (durable.has(topic))
            for (const { redelivered } of deliveries) if (redelivered) this.platform.counts.redeliveries++;
          void this.handle(patterns.get(topic)!, deliveries);
        },
      });
    }
    callback();
  }

  async close(): Promise<void> {
    await this.subscription?.close();
  }

  on(): never {
    throw new Error('The bus transport emits no status events.');
  }

  unwrap<T>(): T {
    return this.platform.bus as T;
  }

  /** Handlers wait out outages themselves, so a throw means a message that cannot be handled. It alone is set aside. */
  private async handle(pattern: string, deliveries: Delivery[]): Promise<void> {
    try {
      // Nest's own dispatch would not await the handler, and hands its error back as an Observable.
      const result: unknown = await this.getHandlerByPattern(pattern)!(deliveries);
      if (isObservable(result)) await lastValueFrom(result, { defaultValue: undefined });
    } catch (error) {
      if (this.platform.closing.aborted) return;
      if (deliveries.length === 1) return this.platform.setAside(deliveries[0]!, error);
      log.error({ err: error, pattern }, 'A batch failed; trying its messages one by one');
      for (const delivery of deliveries) await this.handle(pattern, [delivery]);
    }
  }
}
