import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { within } from '#support';
import { ApiKeys, type Principal } from '../http/api-keys.js';
import { Problem } from '../http/problem.js';
import { Connection, type Transport } from './connection.js';

/** Often enough that no proxy takes a stream for idle. */
const TICK_MS = 15_000;
const MAX_CONNECTIONS = 10_000;
/** For the tokens of one correlationId, so that one end user cannot take them all. */
const MAX_PER_CORRELATION = 20;
const CLOSE_WAIT_MS = 1000;

/** The open streams of this gateway. None outlives its token, its key or the gateway. */
@Injectable()
export class Connections implements OnModuleDestroy {
  /** Each with the promise of its transport's end. */
  private readonly all = new Map<Connection, Promise<void>>();
  private readonly perCorrelation = new Map<string | undefined, number>();
  private readonly timer = setInterval(() => this.all.forEach((_gone, each) => each.tick()), TICK_MS).unref();
  private stopping = false;

  constructor(keys: ApiKeys) {
    keys.onRevoke((keyId) => {
      for (const connection of this.all.keys())
        if (connection.reader.keyId === keyId)
          connection.close({ code: 'UNAUTHENTICATED', detail: 'The key was revoked.' });
    });
  }

  async onModuleDestroy(): Promise<void> {
    this.stopping = true;
    clearInterval(this.timer);
    for (const connection of this.all.keys())
      connection.close({ code: 'NOT_READY', detail: 'This gateway is stopping.' });
    await within(CLOSE_WAIT_MS, Promise.all(this.all.values()));
    for (const connection of this.all.keys()) connection.cutOff();
  }

  /** Throws unless this reader may open another. */
  admit({ correlationId }: Principal): void {
    if (this.stopping) throw new Problem(503, 'NOT_READY', 'This gateway is stopping.');
    if (this.all.size >= MAX_CONNECTIONS) throw tooMany(`This gateway has ${MAX_CONNECTIONS} streams open.`);
    if ((this.perCorrelation.get(correlationId) ?? 0) >= MAX_PER_CORRELATION)
      throw tooMany(`${MAX_PER_CORRELATION} streams are open for this correlationId.`);
  }

  open(reader: Principal, transport: Transport): Connection {
    const connection = new Connection(reader, transport);
    const expire = (): void => connection.close({ code: 'UNAUTHENTICATED', detail: 'The token has expired.' });
    const expiry = reader.expiresAt && setTimeout(expire, reader.expiresAt - Date.now());
    this.count(reader, 1);
    const gone = new Promise((resolve) => transport.stream.once('close', resolve)).then(() => {
      clearTimeout(expiry);
      this.count(reader, -1);
      this.all.delete(connection);
    });
    this.all.set(connection, gone);
    return connection;
  }

  private count({ correlationId }: Principal, change: number): void {
    const count = (this.perCorrelation.get(correlationId) ?? 0) + change;
    if (correlationId !== undefined && count > 0) this.perCorrelation.set(correlationId, count);
    else this.perCorrelation.delete(correlationId);
  }
}

export function tooMany(detail: string): Problem {
  return new Problem(429, 'TOO_MANY_STREAMS', detail);
}
