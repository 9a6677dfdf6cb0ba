import type { Cluster, Redis } from 'ioredis';
import { Roster } from '#roster';
import { messageOf } from '#support';
import type { RedisServer } from '../hot-port.js';
import { watchdog } from '../watchdog.js';
import { redisClient } from './redis-client.js';
import type { Command } from './redis-script.js';

const CONNECT_MS = 3000;
const ANSWER_MS = 1000;

/** One connection. Its first failure of any kind ends it, and fails everything that waits on it. */
export class RedisLink {
  private readonly redis: Redis | Cluster;
  private readonly waiting = new Roster<number, (error: Error) => void>();
  private sent = 0;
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

  /** Sends the commands in one write, and answers with their replies. */
  send(commands: readonly Command[]): Promise<unknown[]> {
    return this.guard(ANSWER_MS, () => {
      const socket = 'stream' in this.redis && commands.length > 1 ? this.redis.stream : undefined;
      socket?.cork();
      const replies = commands.map(([name, args]) => this.redis.call(name, args));
      socket?.uncork();
      return Promise.all(replies);
    });
  }

  end(cause: string): void {
    if (this.failure) return;
    this.failure = new Error(cause);
    this.onEnd(cause);
    for (const reject of this.waiting.values()) reject(this.failure);
    if (this.redis.status !== 'end') this.redis.disconnect();
  }

  private guard<T>(limitMs: number, send: () => Promise<T>): Promise<T> {
    if (this.failure) return Promise.reject(this.failure);
    const calm = watchdog(limitMs, () => this.end(`no answer in ${limitMs} ms`));
    const number = ++this.sent;
    return new Promise<T>((resolve, reject) => {
      this.waiting.set(number, reject);
      send().then(resolve, (error) => this.end(messageOf(error)));
    }).finally(() => {
      calm();
      this.waiting.delete(number);
    });
  }
}
