import { randomUUID } from 'node:crypto';
import { Batcher, deferred, log, SetupError, sleep, within } from '#support';
import type { HotStateOptions } from '../hot-port.js';
import type { Answer, HotStore, Operation } from './operations.js';
import { RedisLink } from './redis-link.js';
import { bulkCommands, isBulk, keyPrefixOf, scriptCommand, type Command } from './redis-script.js';
import { StandIn } from './stand-in.js';

type RedisOptions = Extract<HotStateOptions, { kind: 'redis' }>;

/** Redis serves nobody else while a script runs. */
const OPERATIONS_PER_SCRIPT = 1000;
const FIRST_CONTACT_MS = 1000;
const RETRY_MS = 500;
const PRESENCE_EVERY_MS = 2000;
const PRESENCE_TTL_MS = 15_000;

export async function openRedisStore(options: RedisOptions): Promise<HotStore> {
  if (!/^rediss?:\/\//.test(options.url) || !URL.canParse(options.url)) {
    throw new SetupError('The Redis URL is not valid. Write it as redis://host:6379, or rediss:// for TLS.');
  }
  const store = new RedisStore(options);
  await within(FIRST_CONTACT_MS, store.firstContact.promise);
  return store;
}

/** Sends each turn's operations to Redis together, or to memory while Redis is away. */
class RedisStore implements HotStore {
  available = false;
  readonly firstContact = deferred();
  private readonly calls = new Batcher((calls: Operation[][]) => this.flush(calls), {
    maxItems: OPERATIONS_PER_SCRIPT,
    parallel: Infinity,
  });
  private readonly closing = new AbortController();
  private readonly prefix: string;
  /** A process is present while it holds one of its role's slots. */
  private readonly presence: { key: string; holder: string };
  private link?: RedisLink;
  private standIn: StandIn;
  private replicas = 1;
  private absenceLogged = false;

  constructor(private readonly options: RedisOptions) {
    this.prefix = keyPrefixOf(options.namespace);
    this.presence = { key: `\0presence:${options.role}`, holder: randomUUID() };
    this.standIn = new StandIn(options.maxClaims);
    void this.stayConnected();
  }

  run(operations: Operation[]): Answer[] | Promise<Answer[]> {
    return operations.length === 0 ? [] : this.calls.add(operations);
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.run([{ kind: 'freeSlot', ...this.presence }]);
    this.link?.end('closed');
  }

  private async flush(calls: Operation[][]): Promise<Answer[][]> {
    const answers = await this.apply(([] as Operation[]).concat(...calls));
    let end = 0;
    return calls.map(({ length }) => answers.slice(end, (end += length)));
  }

  private async apply(operations: Operation[]): Promise<Answer[]> {
    if (!this.available) return this.standIn.run(operations, this.replicas);
    const scripts: Promise<Answer[]>[] = [];
    for (let start = 0; start < operations.length; start += OPERATIONS_PER_SCRIPT) {
      const part = operations.slice(start, start + OPERATIONS_PER_SCRIPT);
      scripts.push(this.send(this.link!, part).catch(() => this.standIn.run(part, this.replicas)));
    }
    return ([] as Answer[]).concat(...(await Promise.all(scripts)));
  }

  /** Bulk operations have keys of their own, so only a read of their fields must keep its place among them. */
  private async send(link: RedisLink, operations: Operation[]): Promise<Answer[]> {
    const commands: Command[] = [];
    let scripted: Operation[] = [];
    let readsFields = false;
    const closeScript = (): void => {
      if (scripted.length > 0) commands.push(scriptCommand(this.prefix, this.options.maxClaims, scripted));
      [scripted, readsFields] = [[], false];
    };
    for (const operation of operations) {
      readsFields ||= operation.kind === 'getField';
      if (!isBulk(operation)) scripted.push(operation);
      else {
        if (readsFields) closeScript();
        commands.push(...bulkCommands(this.prefix, operation));
      }
    }
    closeScript();
    const scripts = (await link.send(commands)).filter((reply) => Array.isArray(reply));
    const answers = ([] as (Answer | null)[]).concat(...scripts);
    let next = 0;
    return operations.map((operation) => (isBulk(operation) ? undefined : (answers[next++] ?? undefined)));
  }

  /** Each try has a new connection, which also finds the new primary after a failover. */
  private async stayConnected(): Promise<void> {
    while (!this.closing.signal.aborted) {
      const ended = new AbortController();
      const link = (this.link = new RedisLink(this.options, (cause) => {
        ended.abort();
        this.noteAbsence(cause);
      }));
      try {
        await link.connect();
        while (!this.closing.signal.aborted) {
          await this.notePresence(link);
          if (!this.available && !ended.signal.aborted) this.noteReturn();
          await sleep(PRESENCE_EVERY_MS, ended.signal);
        }
      } catch {
        await sleep(RETRY_MS, this.closing.signal);
      }
    }
  }

  /** A full Redis refuses a script only if its first write could grow it, so this one starts with such a write. */
  private async notePresence(link: RedisLink): Promise<void> {
    const answers = await this.send(link, [
      { kind: 'set', entry: { key: this.presence.key, value: '', ttlMs: 1 } },
      { kind: 'takeSlot', ...this.presence, limit: Infinity, ttlMs: PRESENCE_TTL_MS },
      { kind: 'countSlots', key: this.presence.key },
    ]);
    this.replicas = Number(answers.at(-1));
  }

  private noteAbsence(cause: string): void {
    this.available = false;
    this.firstContact.resolve();
    if (this.absenceLogged || this.closing.signal.aborted) return;
    this.absenceLogged = true;
    log.warn({ cause, replicas: this.replicas }, 'Redis is away; memory stands in');
  }

  private noteReturn(): void {
    const corrections = this.standIn.corrections();
    this.standIn = new StandIn(this.options.maxClaims);
    this.available = true;
    void this.apply(corrections);
    this.firstContact.resolve();
    if (this.absenceLogged) log.info('Redis is back');
    this.absenceLogged = false;
  }
}
