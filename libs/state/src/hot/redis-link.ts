import type { Cluster, Redis } from 'ioredis';
import { messageOf } from '#support';
import type { RedisServer } from '../hot-port.js';
import { watchdog } from '../watchdog.js';
import type { Answer } from './operations.js';
import { redisClient } from './redis-client.js';

const CONNECT_MS = 3000;
const ANSWER_MS = 1000;

/** One connection. Its first failure of any kind ends it, and fails everything that waits on it. */
export class RedisLink {
  private readonly redis: Redis | Cluster;
  private readonly waiting = new Set<(error: Error) => void>();
  private failure?: Error;

  constructor(
    server: RedisServer,
    private readonly onEnd: (cause: string) => void,
  ) {
    this.redis = redisClient(server);
    this.redis.on('error', (error: Error & { lastNodeError?: Error }) =>
      this.end(messageOf(error.lastNodeError ?? error)),
    );
    this.redis.on('close', () => this.end('the connection closed'));
  }

  connect(): Promise<void> {
    return this.guard(CONNECT_MS, () => this.redis.connect());
  }

  async evaluate(evalArguments: string[]): Promise<Answer[]> {
    const answers = await this.guard(ANSWER_MS, () => this.redis.call('eval', evalArguments));
    return (answers as (Answer | null)[]).map((answer) => answer ?? undefined);
  }

  end(cause: string): void {
    if (this.failure) return;
    this.failure = new Error(cause);
    this.onEnd(cause);
    for (const reject of this.waiting) reject(this.failure);
    if (this.redis.status !== 'end') this.redis.disconnect();
  }

  private guard<T>(limitMs: number, send: () => Promise<T>): Promise<T> {
    if (this.failure) return Promise.reject(this.failure);
    const calm = watchdog(limitMs, () => this.end(`no answer in ${limitMs} ms`));
    let fail: (error: Error) => void;
    return new Promise<T>((resolve, reject) => {
      this.waiting.add((fail = reject));
      send().then(resolve, (error) => this.end(messageOf(error)));
    }).finally(() => {
      calm();
      this.waiting.delete(fail);
    });
  }
}
