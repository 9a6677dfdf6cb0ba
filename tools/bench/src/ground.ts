import { startInfra, type InfraOptions } from '#dev/infra';
import { Sink } from './load/sink.js';
import type { Ground, SystemName } from './systems/system.js';

export const SERVERS: Record<SystemName, InfraOptions> = {
  reach: { kafka: 1, redis: true, postgres: true },
  'reach-embedded': {},
  'pg-boss': { postgres: true },
  bullmq: { redis: true },
  restate: {},
  dbos: { postgres: true },
};

/** Runs `work` on new, private servers and a new sink, and leaves nothing behind. */
export async function onFreshGround<T>(
  servers: InfraOptions,
  work: (ground: Ground, sink: Sink) => Promise<T>,
): Promise<T> {
  const [infra, sink] = [await startInfra(servers), await Sink.start()];
  const closers: (() => unknown)[] = [() => infra.down(), () => sink.close()];
  try {
    return await work({ infra, env: sink.env, defer: (close) => closers.push(close) }, sink);
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

/** Servers and programs are killed on `exit`, which a signal would skip. */
export function exitOnSignals(): void {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(130));
}
